package refs

import (
	"regexp"
	"sort"
	"strings"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/names"
)

// slot marks a computed part inside a pattern. No file's name holds it.
const slot = "\x00"

// innerFolder matches the likes of base .. "/sfx/" .. name, a path though it has no extension.
var innerFolder = regexp.MustCompile(`^\x00/\pL\w*/\x00`)

// resolveBuilt brings in the matches of a built path that starts with a
// literal folder, and warns of any other.
func (r *resolver) resolveBuilt(v *visit, from string, ref Ref) {
	at, written := ref.Place(from), ref.Text
	ref.Text, _, _ = strings.Cut(strings.Join(ref.Parts, slot), "#")
	head, _, built := strings.Cut(ref.Text, slot)
	if !built { // only the label is computed
		r.resolve(v, from, ref)
		return
	}
	var m patternMatches
	hasFolder := strings.Trim(head[:max(0, strings.LastIndexAny(head, `/\`))], `./\`) != ""
	if hasFolder {
		m = r.match(r.Lookup(from, ref))
	}
	isPath := ref.Need == Required || ref.Need == Expected || ref.Need == Guess && (r.AssetLike(ref.Text) || innerFolder.MatchString(ref.Text))
	switch {
	case m.exact != nil:
	case Ext(ref.Text) != "" && !strings.HasSuffix(ref.Text, slot) && !r.Keep(ref.Text):
		return
	case m.loose != "":
		v.report(at.Errorf("%q matches no file, but %q differs only in case or Unicode form; spell both alike", written, m.loose))
	case !isPath:
		return
	case hasFolder:
		v.report(at.Warnf("%q, a path built at run time, matches no file; name what it loads with --include", written))
	default:
		v.report(at.Warnf("%q is built at run time and starts with no literal folder; name what it loads with --include", written))
	}
	v.link(at, check.Pattern, written, m.exact)
}

type patternMatches struct {
	exact []string
	loose string // if there is no exact match, one by case or Unicode form
}

func (r *resolver) match(patterns []string) patternMatches {
	key := strings.Join(patterns, "\n")
	if m, ok := r.patterns.Load(key); ok {
		return m.(patternMatches)
	}
	var m patternMatches
	for _, pattern := range patterns {
		m.exact = append(m.exact, matching(r.sorted, pattern)...)
	}
	for i := 0; i < len(patterns) && m.exact == nil && m.loose == ""; i++ {
		if loose := matching(r.sortedFolded(), names.Fold(patterns[i])); loose != nil {
			m.loose = r.folded()[loose[0]]
		}
	}
	stored, _ := r.patterns.LoadOrStore(key, m)
	return stored.(patternMatches)
}

// matching returns the sorted names that a pattern matches. A slot never crosses a slash.
func matching(sorted []string, pattern string) (matches []string) {
	head, _, _ := strings.Cut(pattern, slot)
	re, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), slot, "[^/]*") + "$")
	if err != nil { // not UTF-8, as every name in a pack is
		return nil
	}
	for _, name := range sorted[sort.SearchStrings(sorted, head):] {
		if !strings.HasPrefix(name, head) {
			break
		}
		if re.MatchString(name) && !isDotPath(name) {
			matches = append(matches, name)
		}
	}
	return matches
}
