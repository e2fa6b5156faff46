package refs

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// Candidates returns the paths, from the project's root, that a reference in
// the file from may mean. They are clean, and some may leave the project.
func (r Ref) Candidates(from string) []string {
	text := strings.ReplaceAll(r.Text, `\`, "/")
	dir := path.Dir(from)
	switch {
	case isAbsolute(text):
		return nil
	case r.Base == FromRoot || dir == ".":
		return []string{path.Clean(text)}
	case r.Base == FromReferrer:
		return []string{path.Clean(dir + "/" + text)}
	}
	return []string{path.Clean(text), path.Clean(dir + "/" + text)}
}

func isAbsolute(text string) bool {
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, `\`) ||
		len(text) > 2 && text[1] == ':' && (text[2] == '/' || text[2] == '\\')
}

func leavesRoot(name string) bool { return name == ".." || strings.HasPrefix(name, "../") }

func isDotPath(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/.") }

// resolver turns references into files. It is safe for concurrent use.
type resolver struct {
	Project
	index    map[string]int      // into Files, which is sorted
	folded   func() []foldedName // sorted, without dot-paths
	endings  map[string]bool     // of all files; nil if Lookup may add an extension
	patterns sync.Map            // from a built path's candidates to its matches
	included sync.Map            // from a built path to whether Included has a file for it
}

// foldedName is a file's name and the key that ignores its case and Unicode form.
type foldedName struct{ key, name string }

func newResolver(p Project) *resolver {
	r := &resolver{Project: p, index: make(map[string]int, len(p.Files))}
	if p.Lookup == nil {
		r.endings = map[string]bool{}
	}
	r.fillDefaults()
	r.Files = slices.Clone(p.Files)
	slices.SortFunc(r.Files, func(a, b check.File) int { return strings.Compare(a.Path, b.Path) })
	for i, f := range r.Files {
		r.index[f.Path] = i
		if r.endings != nil {
			r.endings[ending(f.Path)] = true
		}
	}
	r.folded = sync.OnceValue(func() []foldedName {
		folded := make([]foldedName, 0, len(p.Files))
		for _, f := range p.Files {
			if !isDotPath(f.Path) {
				folded = append(folded, foldedName{names.Fold(f.Path), f.Path})
			}
		}
		slices.SortFunc(folded, func(a, b foldedName) int {
			return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.name, b.name))
		})
		return folded
	})
	return r
}

// foldedFrom returns the files whose keys are key or sort after it.
func (r *resolver) foldedFrom(key string) []foldedName {
	i, _ := slices.BinarySearchFunc(r.folded(), key, func(f foldedName, key string) int {
		return strings.Compare(f.key, key)
	})
	return r.folded()[i:]
}

// similarName returns a file that differs from name by case or Unicode form at most.
func (r *resolver) similarName(name string) (actual string, ok bool) {
	key := names.Fold(name)
	if rest := r.foldedFrom(key); len(rest) > 0 && rest[0].key == key {
		return rest[0].name, true
	}
	return "", false
}

func (p *Project) fillDefaults() {
	if p.Sidecars == nil {
		p.Sidecars = func(string) []string { return nil }
	}
	if p.Lookup == nil {
		p.Lookup = func(from string, r Ref) []string { return r.Candidates(from) }
	}
	if p.AssetLike == nil {
		p.AssetLike = func(string) bool { return false }
	}
	if p.Keep == nil {
		p.Keep = func(string) bool { return true }
	}
	if p.IsName == nil {
		p.IsName = func(string) bool { return false }
	}
	if p.LeftOut == nil {
		p.LeftOut = func(string) bool { return false }
	}
}

// visit is what one file adds to the report.
type visit struct {
	name       string
	references []check.Reference
	sidecars   []string
	findings   []check.Finding
	guesses    []missedGuess
}

// missedGuess is the finding about a [Guess] that names no file.
type missedGuess struct {
	text    string
	finding check.Finding
}

func (v *visit) link(at check.Place, kind check.LinkKind, text string, targets []string) {
	if targets == nil {
		targets = []string{}
	}
	// The text is a slice of a whole file, which should not stay in memory for it.
	link := check.Link{Place: at, Kind: kind, Text: strings.Clone(text)}
	v.references = append(grown(v.references), check.Reference{Link: link, Targets: targets})
}

func (v *visit) report(f check.Finding) { v.findings = append(v.findings, f) }

func (r *resolver) visit(v *visit) {
	found, findings := r.Scan(v.name)
	v.findings = findings
	for _, ref := range found {
		if ref.Parts != nil {
			r.resolveBuilt(v, ref)
		} else if !r.cannotBePath(ref) {
			r.resolve(v, ref)
		}
	}
	slices.SortStableFunc(v.references, func(a, b check.Reference) int { return cmp.Compare(a.Line, b.Line) })
	owner := check.Place{File: v.name}
	for _, sidecar := range r.Sidecars(v.name) {
		if _, ok := r.index[sidecar]; ok {
			v.sidecars = append(v.sidecars, sidecar)
		} else if actual, ok := r.similarName(sidecar); ok && r.Keep(actual) {
			v.report(owner.Warnf("the engine looks for %q beside it, %s", sidecar, spellingAdvice(sidecar, actual)))
		}
	}
}

// cannotBePath is a cheap test that rules out most strings: no file has their
// extension, and they would get no finding for that.
func (r *resolver) cannotBePath(ref Ref) bool {
	if r.endings == nil || ref.Need == Required || ref.Need == Expected || strings.LastIndexByte(ref.Text, '#') > 0 {
		return false
	}
	return !r.endings[ending(ref.Text)] && !r.AssetLike(ref.Text)
}

// ending returns a path's extension, or its last name if it has none, folded.
func ending(text string) string {
	i := len(text)
	for i > 0 && text[i-1] != '.' && text[i-1] != '/' && text[i-1] != '\\' {
		i--
	}
	return names.Fold(text[i:])
}

func (r *resolver) resolve(v *visit, ref Ref) {
	from, written := v.name, ref.Text
	targets := r.existing(from, ref)
	// A label picks a part of a file; but a file's own name may hold a # too.
	if i := strings.LastIndexByte(ref.Text, '#'); i > 0 && targets == nil {
		ref.Text = ref.Text[:i]
		targets = r.existing(from, ref)
	}
	if targets != nil {
		v.link(ref.Place(from), check.Named, written, targets)
	} else if fault, ok := r.explainMiss(from, ref); ok {
		v.link(ref.Place(from), check.Named, written, nil)
		if ref.Need == Guess {
			v.guesses = append(v.guesses, missedGuess{strings.Clone(written), fault})
		} else {
			v.report(fault)
		}
	}
}

func (r *resolver) existing(from string, ref Ref) (targets []string) {
	for _, name := range r.Lookup(from, ref) {
		if i, ok := r.index[name]; ok && !isDotPath(name) && !slices.Contains(targets, name) {
			targets = append(targets, r.Files[i].Path)
		}
	}
	return targets
}

// explainMiss returns the finding, if any is due, about a reference that names no file.
func (r *resolver) explainMiss(from string, ref Ref) (check.Finding, bool) {
	// A plain word such as "License" may match a file but for case without being a path.
	bareWord := ref.Need == Guess && !strings.ContainsAny(ref.Text, `./\`)
	if ref.Need == Optional || bareWord || !r.Keep(ref.Text) {
		return check.Finding{}, false
	}
	at, what := ref.Place(from), cmp.Or(ref.What, "file")
	candidates := r.Lookup(from, ref)
	for _, name := range candidates {
		if actual, ok := r.similarName(name); ok {
			return at.Errorf("%s %q is not found, %s", what, ref.Text, spellingAdvice(name, actual)), true
		}
	}
	if ref.Need == Guess && !r.AssetLike(ref.Text) {
		return check.Finding{}, false
	}
	fault := at.Warnf("%s %q %s", what, ref.Text, r.cause(from, ref.Text, candidates))
	if ref.Need == Required {
		fault.Severity = check.Error
	}
	return fault, true
}

func (r *resolver) cause(from, text string, candidates []string) string {
	inside := slices.DeleteFunc(candidates, leavesRoot)
	beside := path.Join(path.Dir(from), strings.ReplaceAll(text, `\`, "/"))
	_, isBeside := r.index[beside]
	switch {
	case isAbsolute(text):
		return "is an absolute path, which players will not have; write it from the project's root"
	case isBeside && !isDotPath(beside) && !slices.Contains(inside, beside):
		return fmt.Sprintf("is looked up from the project's root, not from this file's folder; write %q", beside)
	case len(inside) == 0:
		return "is outside the project; move it in"
	case isDotPath(inside[0]):
		return "has a part that starts with a dot, and no string brings such a file in; rename it"
	case slices.ContainsFunc(inside, r.LeftOut):
		return "is left out by .gamepakignore or an exclude pattern"
	case strings.ContainsAny(text, "\t\r"):
		return "does not exist; a single backslash starts an escape, so write the path with /"
	}
	return "does not exist"
}

// spellingAdvice ends a sentence about a name that matches a file only loosely.
func spellingAdvice(name, actual string) string {
	difference := "Unicode form"
	if strings.EqualFold(name, actual) {
		difference = "case"
	}
	return fmt.Sprintf("but %q differs only in %s, and a pack tells them apart; spell both alike", actual, difference)
}
