// Package build makes all the packs that a build file, gamepak.toml, describes.
// [Run] builds them once, and [Watch] again after every edit. docs/building.md
// describes the file.
//
// A build scans each source once, compresses only what has changed since the
// last build, and gives the same bytes as a clean one. A pack that would not
// change is left untouched, and the others are replaced together or not at all.
package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/pack"
)

// The mistakes that a build file can show against its sources. An error names the line, and may hold several.
var (
	ErrUnpacked   = errors.New("these files are in no pack")
	ErrUnmatched  = errors.New("matches no file")
	ErrOverBudget = errors.New("over its budget")
)

// Options are the settings of [Run] and [Watch].
type Options struct {
	Progress func(gamepak.Progress)
}

// A Result describes a build.
type Result struct {
	Packs    []Pack            `json:"packs"`              // in the order of the build file
	LeftOut  []gamepak.LeftOut `json:"left_out,omitempty"` // by their paths on disk
	Warnings []string          `json:"warnings,omitempty"`
	Elapsed  time.Duration     `json:"-"`
}

// A Pack describes one output.
type Pack struct {
	Path     string `json:"path"`
	Files    int    `json:"files"`
	Size     int64  `json:"size"` // of all files, decoded
	PackSize int64  `json:"pack_size"`
	Budget   int64  `json:"budget,omitempty"` // the limit on PackSize; zero for none
	Written  bool   `json:"written"`          // false if the file was left untouched
	Reused   int    `json:"reused"`           // compressed payloads kept from the last build
}

// Run builds the packs of the build file at path. It waits for any other build in
// the same folder. With [ErrOverBudget] it also returns the sizes that the packs would have had.
func Run(ctx context.Context, path string, o Options) (*Result, error) {
	f, loadErr := load(path)
	j := journal{disk.OS, realPath(filepath.Dir(path))}
	if loadErr != nil && !j.exists(j.path()) { // a broken build file must not keep a crash from being undone
		return nil, loadErr
	}
	if err := makeStateDir(stateDir(path)); err != nil {
		return nil, err
	}
	lock, err := disk.Hold(ctx, disk.OS, stateDir(path))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := errors.Join(j.rollBack(), loadErr); err != nil {
		return nil, err
	}
	b := &builder{Options: o, journal: j, state: loadState(statePath(path)), started: time.Now()}
	sources, err := scanSources(ctx, f)
	if err != nil {
		return nil, err
	}
	if b.planner, err = plan(f, sources); err != nil {
		return nil, err
	}
	locks, err := lockFolders(ctx, lock, f.ownFiles().outputs)
	defer closeAll(locks)
	if err != nil {
		return nil, err
	}
	result, err := b.build(ctx)
	if result != nil {
		result.Elapsed = time.Since(b.started)
	}
	return result, err
}

// lockFolders makes the folders, and keeps other builds and the writers of patches out of them.
func lockFolders(ctx context.Context, held *disk.Held, dirs []string) (locks []io.Closer, err error) {
	for _, dir := range dirs {
		if err := disk.MkdirAll(held, dir); err != nil {
			return locks, err
		}
		if held, err = disk.Hold(ctx, held, dir); err != nil {
			return locks, err
		}
		locks = append(locks, held)
	}
	return locks, nil
}

func closeAll(locks []io.Closer) {
	for _, lock := range locks {
		_ = lock.Close() // the process's end releases it too
	}
}

// A builder is one build, from the moment that it has the folder to itself.
type builder struct {
	Options
	planner *planner
	journal journal
	state   state
	started time.Time // before the scan
}

func (b *builder) build(ctx context.Context) (*Result, error) {
	var outputs []*output
	defer func() {
		for _, o := range outputs {
			o.close()
		}
	}()
	for _, t := range b.planner.packs {
		o := newOutput(t, b.planner.taken[t], b.started)
		outputs = append(outputs, o)
		b.journal.tidy(o.place)
		if err := o.compare(ctx, b.state[b.key(o)]); err != nil {
			return nil, err
		}
	}
	if err := b.stage(ctx, outputs); err != nil {
		return nil, err
	}
	result := &Result{LeftOut: b.planner.leftOut, Warnings: b.planner.warnings}
	var overruns []error
	for _, o := range outputs {
		result.Packs, overruns = append(result.Packs, o.Pack), append(overruns, o.checkBudget())
		for _, warning := range o.warnings {
			result.Warnings = append(result.Warnings, o.Path+": "+warning)
		}
	}
	if err := errors.Join(overruns...); err != nil {
		return result, err
	}
	var staged []string
	for i, o := range outputs {
		if o.closeOld(); o.isStaged { // Windows replaces no mapped file
			staged, result.Packs[i].Written = append(staged, o.place), true
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := b.journal.commit(staged); err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, b.remember(outputs)...)
	return result, nil
}

func (b *builder) key(o *output) string { return relative(b.journal.root, o.place) }

// stage writes the packs that have changed, each on all cores. One is synced while the next is compressed.
func (b *builder) stage(ctx context.Context, outputs []*output) error {
	changed := slices.DeleteFunc(slices.Clone(outputs), func(o *output) bool { return o.isCurrent })
	total := int64(0)
	for _, o := range changed {
		total += o.Size
	}
	progress := pack.Counter(b.Progress, pack.StagePack, total)
	for _, o := range changed {
		err := o.stage(ctx, progress)
		if errors.Is(err, gamepak.ErrDamaged) { // the old pack has decayed on the disk
			o.closeOld()
			err = o.stage(ctx, func(int64) {})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", o.Path, err)
		}
	}
	for _, o := range changed {
		if err := o.finishing.Wait(); err != nil {
			return fmt.Errorf("%s: %w", o.Path, err)
		}
	}
	return nil
}

// remember saves the state for the next build. The packs are in place by now, so it only warns.
func (b *builder) remember(outputs []*output) (warnings []string) {
	next := state{}
	for _, o := range outputs {
		next[b.key(o)] = o.record()
	}
	for _, key := range slices.Sorted(maps.Keys(b.state)) {
		if _, built := next[key]; built {
			continue
		}
		if info, err := os.Stat(absolute(b.journal.root, key)); err == nil && info.Size() == b.state[key].Stamp.Size {
			next[key] = b.state[key]
			warnings = append(warnings, fmt.Sprintf("%s is from an earlier build, and %s no longer names it; delete it",
				absolute(filepath.Dir(b.planner.path), key), b.planner.path))
		}
	}
	if !maps.EqualFunc(next, b.state, record.equal) {
		if err := next.save(statePath(b.planner.path)); err != nil {
			warnings = append(warnings, "the next build will be a full one: "+err.Error())
		}
	}
	return warnings
}
