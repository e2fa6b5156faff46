package patch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pairfile"
)

// A File is one file of the state that a pair is to reach. Set Keep or From.
type File struct {
	Path string

	// Keep is a path of the pair as it is now. Its payload is used unread:
	// the caller vouches that it is sound and holds the right content. A
	// compressed one is decoded and appended if the options say to store Path.
	Keep string

	// From holds the content at FromPath, or at Path if that is empty. Its
	// payload is checked and copied, unless the pair has the same bytes.
	From     *gamepak.Archive
	FromPath string
}

// A Plan is an append that is yet to be made. It holds the folder's lock until
// it is closed, and is for one goroutine at a time.
type Plan struct {
	// Summary says what Append will do, and afterwards what it did.
	Summary Summary

	options Options
	pair    gamepak.Pair
	lock    io.Closer
	current *gamepak.Archive
	base    uint64        // the PackHash
	patch   gamepak.Patch // zero if there is no such file

	entries  []format.Entry  // of the target; those of missing content have only a path
	missing  []encode.Source // the content that the pair lacks
	places   []int           // where each of missing belongs in entries
	encoding encode.Options
	spent    bool
}

// NewPlan works out how to make a pair show exactly files. It checks all the
// content that is to be appended, and writes nothing.
func NewPlan(ctx context.Context, pair gamepak.Pair, files []File, o Options) (*Plan, error) {
	p, err := begin(ctx, pair, o)
	if err != nil {
		return nil, err
	}
	if err = p.aimAtFiles(ctx, files); err == nil {
		err = p.rehearse(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close releases the pair and the lock.
func (p *Plan) Close() error {
	if p.lock == nil {
		return nil
	}
	err := errors.Join(p.current.Close(), p.lock.Close())
	p.lock, p.spent = nil, true
	return err
}

// begin locks and opens a pair.
func begin(ctx context.Context, pair gamepak.Pair, o Options) (*Plan, error) {
	if err := checkPaths(pair); err != nil {
		return nil, err
	}
	lock, err := disk.WaitLock(ctx, o.fsys(), filepath.Dir(pair.Patch))
	if err != nil {
		return nil, err
	}
	current, info, err := open(pair, o)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	p := &Plan{options: o, pair: pair, lock: lock, current: current, base: info.PackHash}
	if info.Patch != nil {
		p.patch = *info.Patch
	}
	return p, nil
}

// checkPaths matters because a file at pair.Patch that is no patch gets replaced.
func checkPaths(pair gamepak.Pair) error {
	if err := checkBase(pair.Base); err != nil || pairfile.IsPatch(pair.Patch) {
		return err
	}
	return fmt.Errorf("%q is no name for a patch: it must end in %s", pair.Patch, pairfile.PatchSuffix)
}

func checkBase(base string) error {
	if err := pairfile.CheckBaseName(base); err != nil || pairfile.IsBase(base) {
		return err
	}
	return fmt.Errorf("%s is not named X%s, and no other pack has a patch", base, pairfile.BaseSuffix)
}

func open(pair gamepak.Pair, o Options) (*gamepak.Archive, gamepak.Info, error) {
	a, err := o.opener().OpenPair(pair)
	if err != nil {
		return nil, gamepak.Info{}, err
	}
	info := a.Info()
	if info.Format != gamepak.Fores || len(info.Packs) > 0 {
		defer a.Close()
		return nil, info, fmt.Errorf("%s is not a fores base, and no other kind of pack has a patch", pair.Base)
	}
	return a, info, nil
}

func (p *Plan) aimAtFiles(ctx context.Context, files []File) error {
	w, kept := p.options.newWriter(), map[string]string{}
	for _, f := range files {
		if _, twice := kept[f.Path]; twice || (f.Keep == "") == (f.From == nil) {
			return fmt.Errorf("%q must be listed once, with either Keep or From", f.Path)
		}
		kept[f.Path] = f.Keep
		switch {
		case f.From == nil:
			f.From, f.FromPath = p.current, f.Keep
		case f.FromPath == "":
			f.FromPath = f.Path
		}
		if err := w.AddEntry(f.Path, f.From, f.FromPath); err != nil {
			return err
		}
	}
	job, err := w.Job()
	if err != nil {
		return err
	}
	return p.aim(ctx, job, kept)
}

// aim sorts the files of job into those whose content the pair has and those to
// append. kept maps paths to their [File.Keep].
func (p *Plan) aim(ctx context.Context, job encode.Job, kept map[string]string) error {
	p.encoding = job.Options
	held, err := p.findHeld(ctx, job.Sources, kept)
	if err != nil {
		return err
	}
	p.entries = make([]format.Entry, len(held))
	p.Summary = Summary{Files: len(held), Removed: p.current.Len(), Unchanged: true, Warnings: job.Warnings()}
	for i, s := range job.Sources {
		if held[i] == nil {
			p.missing, p.places = append(p.missing, s), append(p.places, i)
		} else {
			p.entries[i] = *held[i]
		}
		now, exists := p.current.Entry(s.Path)
		if exists {
			p.Summary.Removed--
		}
		if !exists || held[i] == nil || extentOf(now) != *held[i] {
			p.Summary.Unchanged = false
		}
		p.entries[i].Path = s.Path
	}
	p.Summary.Stored, p.Summary.PatchSize = len(p.missing), p.patch.CommittedSize
	p.Summary.Unchanged = p.Summary.Unchanged && p.Summary.Removed == 0
	return nil
}
