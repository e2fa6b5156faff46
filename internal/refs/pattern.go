package refs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// IncludeAdvice ends a warning about a path that cannot be followed.
const IncludeAdvice = "add an include pattern for what it loads"

// slot marks a computed part inside a pattern. No file's name holds it.
const slot = "\x00"

// innerFolder matches the likes of base .. "/sfx/" .. name, a path though it has no extension.
var innerFolder = regexp.MustCompile(`^\x00/\pL\w*/\x00`)

// resolveBuilt brings in the matches of a built path that starts with a
// literal folder, and warns of any other.
func (r *resolver) resolveBuilt(v *visit, ref Ref) {
	at, written := ref.Place(v.name), ref.Text
	ref.Text, _, _ = strings.Cut(strings.Join(ref.Parts, slot), "#")
	head, _, built := strings.Cut(ref.Text, slot)
	if !built { // only the label is computed
		r.resolve(v, ref)
		return
	}
	const differs = "differs only in case or Unicode form; spell both alike"
	var m matches
	hasFolder := strings.Trim(head[:max(0, strings.LastIndexAny(head, `/\`))], `./\`) != ""
	if hasFolder {
		m = r.match(r.Lookup(v.name, ref))
	}
	isPath := ref.Need == Required || ref.Need == Expected ||
		ref.Need == Guess && (m.deeper || r.AssetLike(ref.Text) || innerFolder.MatchString(ref.Text))
	switch {
	case m.exact != nil && m.loose != "":
		v.report(at.Warnf("%q misses %q, which "+differs, written, m.loose))
	case m.exact != nil:
	case Ext(ref.Text) != "" && !strings.HasSuffix(ref.Text, slot) && !r.Keep(ref.Text):
		return
	case m.loose != "":
		v.report(at.Errorf("%q matches no file, but %q "+differs, written, m.loose))
	case !isPath:
		return
	case r.isIncluded(ref.Text): // the user has taken the advice below
	case hasFolder:
		v.report(at.Warnf("%q, a path built at run time, matches no file; %s", written, IncludeAdvice))
	default:
		v.report(at.Warnf("%q is built at run time and starts with no literal folder; %s", written, IncludeAdvice))
	}
	v.link(at, check.Pattern, written, m.exact)
}

// matches is what a built path may mean.
type matches struct {
	exact  []string
	loose  string // a file that matches only by case or Unicode form
	deeper bool   // a file would match if a computed part could cross a slash
}

func (r *resolver) match(patterns []string) matches {
	key := strings.Join(patterns, "\n")
	if m, ok := r.patterns.Load(key); ok {
		return m.(matches)
	}
	var m matches
	for _, pattern := range patterns {
		exact, folded := strings.Split(pattern, slot), strings.Split(names.Fold(pattern), slot)
		slashes := strings.Count(pattern, "/")
		for _, f := range r.foldedFrom(folded[0]) {
			if !strings.HasPrefix(f.key, folded[0]) {
				break
			}
			switch {
			case !fits(f.key, folded):
			case strings.Count(f.name, "/") != slashes:
				m.deeper = m.deeper || r.Keep(f.name)
			case fits(f.name, exact):
				m.exact = append(m.exact, f.name)
			case m.loose == "" && r.Keep(f.name):
				m.loose = f.name
			}
		}
	}
	stored, _ := r.patterns.LoadOrStore(key, m)
	return stored.(matches)
}

// isIncluded reports whether the user has included a file that a built path may mean.
// A path that is all computed may mean any file, so it is never counted as included.
func (r *resolver) isIncluded(pattern string) bool {
	pattern = path.Clean(strings.ReplaceAll(pattern, `\`, "/"))
	found, ok := r.included.Load(pattern)
	if !ok {
		parts := strings.Split(pattern, slot)
		found = strings.Trim(pattern, slot+"/.") != "" &&
			slices.ContainsFunc(r.Included, func(name string) bool { return fits(name, parts) })
		r.included.Store(pattern, found)
	}
	return found.(bool)
}

// fits reports whether name is parts, in order, with anything between them.
func fits(name string, parts []string) bool {
	rest, ok := strings.CutPrefix(name, parts[0])
	last := len(parts) - 1
	if !ok || last == 0 {
		return ok && rest == ""
	}
	rest, ok = strings.CutSuffix(rest, parts[last])
	for i := 1; ok && i < last; i++ {
		_, rest, ok = strings.Cut(rest, parts[i])
	}
	return ok
}
