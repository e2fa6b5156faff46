package refs

import (
	"context"
	"slices"
	"strings"

	"github.com/gamepak/gamepak"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/parallel"
)

// Project is a project's files and its engine's rules. Only Files, Roots and
// Scan are needed. Every function but Progress is called from several goroutines.
type Project struct {
	Files []check.File // the path and size of each file that may ship
	Roots []Root
	// Included are more roots: the files that the user asked for. A built path
	// that may mean one of them gets no warning.
	Included []string

	// Scan returns the references in a file, and what is wrong with the file
	// itself. It is called once for each file that is reached.
	Scan func(name string) ([]Ref, []check.Finding)
	// Sidecars returns the names that the engine tries because it loads name.
	Sidecars func(name string) []string
	// Lookup returns the paths, from the root, that a reference may mean; each
	// that exists counts. The default is [Ref.Candidates].
	Lookup func(from string, r Ref) []string
	// AssetLike reports whether a [Guess] that names nothing deserves a warning.
	AssetLike func(text string) bool
	// IsName reports whether a string is the name of something other than a file,
	// which cancels that warning. It is called after every file has been scanned.
	IsName func(text string) bool
	// Keep reports whether this build wants a file of that name. Others are
	// not shipped, scanned or missed.
	Keep func(name string) bool
	// LeftOut reports whether a name that is not in Files is in the project's folder.
	LeftOut func(name string) bool
	// Progress is told how many files have been scanned, of those reached so far.
	Progress func(gamepak.Progress)
}

// Root is a file that is used whether or not another names it. One that the
// project lacks is skipped.
type Root struct {
	Path   string
	Reason string // ends the sentence "It ships because ..."
}

// Walk follows references from the roots and reports what it reached. Faults
// in the project are findings; the only error is the context's.
func Walk(ctx context.Context, p Project) (*check.Report, error) {
	w := walker{resolver: newResolver(p)}
	for _, root := range p.Roots {
		w.reach(root.Path, check.Link{Kind: check.Root, Text: root.Reason})
	}
	for _, name := range p.Included {
		w.reach(name, check.Link{Kind: check.Root, Text: "an include pattern matches it"})
	}
	if err := w.drain(ctx); err != nil {
		return nil, err
	}
	// Patterns are followed last, to learn which files only they bring in.
	w.patternOnly = true
	followed := map[*string]bool{} // equal patterns share one slice of targets
	for i := 0; i < len(w.deferred); i++ {
		if ref := w.deferred[i]; !followed[&ref.Targets[0]] {
			followed[&ref.Targets[0]] = true
			w.follow(ref)
			if err := w.drain(ctx); err != nil {
				return nil, err
			}
		}
	}
	return w.report(), nil
}

type walker struct {
	*resolver
	queue          []string // every file reached, in order
	scanned        int      // how many of them have been visited
	patternOnly    bool
	deferred       []check.Reference // patterns with matches
	visited        []*visit          // those with something to report
	referenceCount int
}

func (w *walker) reach(name string, via check.Link) {
	i, ok := w.index[name]
	if !ok || w.Files[i].Via.Kind != "" || !w.Keep(name) {
		return
	}
	w.Files[i].Via, w.Files[i].PatternOnly = via, w.patternOnly
	w.queue = append(w.queue, name)
}

func (w *walker) follow(ref check.Reference) {
	for _, target := range ref.Targets {
		w.reach(target, ref.Link)
	}
}

// batchSize is how many files are scanned between two reports of progress.
const batchSize = 1024

// drain visits the queued files and all that they name. Files are scanned in
// parallel but merged in order, so the result does not depend on timing.
func (w *walker) drain(ctx context.Context) error {
	for w.scanned < len(w.queue) {
		batch := w.queue[w.scanned:min(w.scanned+batchSize, len(w.queue))]
		visits := make([]*visit, len(batch))
		for i, name := range batch {
			visits[i] = &visit{name: name}
		}
		err := parallel.Each(ctx, visits, func(_ context.Context, v *visit) error { w.visit(v); return nil })
		if err != nil {
			return err
		}
		for _, v := range visits {
			w.merge(v)
		}
		w.scanned += len(batch)
		if w.Progress != nil {
			w.Progress(gamepak.Progress{Stage: gamepak.StageCheck, Done: int64(w.scanned), Total: int64(len(w.queue))})
		}
	}
	return nil
}

func (w *walker) merge(v *visit) {
	for _, ref := range v.references {
		if ref.Kind != check.Pattern {
			w.follow(ref)
		} else if len(ref.Targets) > 0 {
			w.deferred = append(w.deferred, ref)
		}
	}
	for _, sidecar := range v.sidecars {
		w.reach(sidecar, check.Link{Place: check.Place{File: v.name}, Kind: check.Sidecar})
	}
	if len(v.references)+len(v.findings) > 0 {
		w.visited = append(w.visited, v)
		w.referenceCount += len(v.references)
	}
}

func (w *walker) report() *check.Report {
	r := &check.Report{
		Findings:   []check.Finding{},
		Files:      make([]check.File, 0, len(w.queue)),
		Unused:     make([]check.File, 0, len(w.Files)-len(w.queue)),
		References: make([]check.Reference, 0, w.referenceCount),
	}
	for _, f := range w.Files {
		if f.Via.Kind != "" {
			r.Files = append(r.Files, f)
		} else {
			r.Unused = append(r.Unused, f)
		}
	}
	slices.SortFunc(w.visited, func(a, b *visit) int { return strings.Compare(a.name, b.name) })
	var findings []check.Finding
	for _, v := range w.visited {
		r.References = append(r.References, v.references...)
		findings = append(findings, v.findings...)
		for _, guess := range v.guesses {
			if !w.IsName(guess.text) {
				findings = append(findings, guess.finding)
			}
		}
	}
	r.Add(findings...)
	return r
}
