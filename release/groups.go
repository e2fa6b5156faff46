package release

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/tree/glob"
)

// A groupRule puts the files that a pattern covers in an optional group.
type groupRule struct {
	text, group string
	pattern     glob.List
}

func parseGroups(rules []string) (parsed []groupRule, err error) {
	for _, text := range rules {
		group, pattern, _ := strings.Cut(text, "=")
		if group, pattern = strings.TrimSpace(group), strings.TrimSpace(pattern); pattern == "" {
			return nil, fmt.Errorf("optional group %q: write it as GROUP=GLOB, such as hd=textures/hd/", text)
		}
		if err := manifest.CheckGroup(group); err != nil {
			return nil, err
		}
		rule := groupRule{text: text, group: group}
		if rule.pattern, err = glob.New([]string{pattern}); err != nil {
			return nil, err
		}
		parsed = append(parsed, rule)
	}
	return parsed, nil
}

// assignGroups sets the group of each file by the rules given or, if those are nil, by the tree's.
// A rule that is given must match a file, since a typing mistake would send a group to every player.
func (d *draft) assignGroups(t *tree, given []string) error {
	if given != nil {
		t.optional = slices.Clone(given)
	}
	rules, err := parseGroups(t.optional)
	if err != nil {
		return err
	}
	for _, f := range t.files {
		f.group = ""
	}
	for _, rule := range rules {
		matched := false
		for _, f := range t.files {
			if !rule.pattern.Covers(f.Path) {
				continue
			}
			if f.group != "" && f.group != rule.group {
				return fmt.Errorf("%s is in both optional groups %s and %s", f.Path, f.group, rule.group)
			}
			f.group, matched = rule.group, true
		}
		if !matched && given != nil {
			return fmt.Errorf("optional group %q matches no file", rule.text)
		} else if !matched {
			d.warn("optional group %q, from the last release, matches no file", rule.text)
		}
	}
	return nil
}
