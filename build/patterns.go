package build

import (
	"iter"

	"github.com/gamepak/gamepak/internal/format/tomlfile"
	"github.com/gamepak/gamepak/internal/tree/glob"
)

// patterns are the globs of one key, each with its line.
type patterns []tomlfile.Text

func readPatterns(t *tomlfile.Table, key string) patterns {
	list := t.Texts(key)
	for _, p := range list {
		if _, err := glob.New([]string{p.Value}); err != nil {
			t.Failf(p.Position, "%w", err)
		}
	}
	return list
}

func (list patterns) values() (values []string) {
	for _, p := range list {
		values = append(values, p.Value)
	}
	return values
}

func (list patterns) compile() glob.List {
	compiled, _ := glob.New(list.values()) // readPatterns has accepted them
	return compiled
}

// unmatched returns the patterns that match none of files.
func (list patterns) unmatched(files iter.Seq[string]) (idle patterns) {
	for i, p := range list {
		if list[i:i+1].compile().FirstUnmatched(files) == 0 {
			idle = append(idle, p)
		}
	}
	return idle
}
