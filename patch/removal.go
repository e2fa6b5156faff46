package patch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/writer"
)

// targetJob returns all the files that the pair is to show: those of w and, with
// [Options.Add], the pair's other files. Otherwise it checks that those may be removed.
func (p *Plan) targetJob(w *gamepak.Writer) (writer.Job, error) {
	job, err := writer.Prepare(w)
	if err != nil {
		return job, err
	}
	absent := p.absentFrom(job.Sources)
	if !p.options.Add {
		return job, p.checkRemoval(absent)
	}
	for _, path := range absent {
		if err := w.AddEntry(path, p.current, path); err != nil {
			return job, err
		}
	}
	return writer.Prepare(w)
}

// absentFrom returns the pair's paths that are not among the sorted sources.
func (p *Plan) absentFrom(sources []encode.Source) (absent []string) {
	byPath := func(s encode.Source, path string) int { return strings.Compare(s.Path, path) }
	for e := range p.current.Entries() {
		if _, found := slices.BinarySearchFunc(sources, e.Path, byPath); !found {
			absent = append(absent, e.Path)
		}
	}
	return absent
}

func (p *Plan) checkRemoval(absent []string) error {
	if 2*len(absent) <= p.current.Len() || p.options.AllowRemoval {
		return nil
	}
	return fmt.Errorf("%s: %w: the target lacks %d of its %d files, such as %s",
		p.pair.Base, ErrRemovesMost, len(absent), p.current.Len(), absent[0])
}
