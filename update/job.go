package update

import (
	"context"
	"fmt"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/patch"
)

// tagSize is the length of the prefix of a job's staged files.
const tagSize = 24

// A job brings one pack to its version in the release.
type job struct {
	*work
	pack manifest.Pack
	old  *local
	tag  string

	record *manifest.Record
	route

	// The staged result is either the pack at packPath, or an append.
	ready   bool
	append  *patch.Plan
	changes *gamepak.Archive
}

func (j *job) stagingPath(suffix string) string { return j.ownPath("staging", j.tag+suffix) }
func (j *job) packPath() string                 { return j.stagingPath(".pack") }

func (j *job) mayAppend() bool { return j.old.sound && formatOf(j.pack.Name) == gamepak.Fores }

func (j *job) close() {
	if j.append != nil {
		_ = j.append.Close() // a failed append has reported itself
	}
	if j.changes != nil {
		_ = j.changes.Close() // only read
	}
	j.append, j.changes = nil, nil
}

// adopt takes the staged pack as the job's result, if it has the signed identity.
func (j *job) adopt(ctx context.Context, scan scanner) error {
	a, err := j.opener().Open(j.packPath())
	if err != nil {
		return err
	}
	defer a.Close()
	listing, err := scan(ctx, a, j.Progress)
	if err != nil {
		return err
	}
	if listing.ID() != j.pack.ID || a.Format() != formatOf(j.pack.Name) {
		return fmt.Errorf("the new pack is not the release's: %w: %w", gamepak.ErrDamaged, ErrCorrupt)
	}
	j.target, j.ready = listing, true
	return nil
}

type scanner func(context.Context, *gamepak.Archive, func(gamepak.Progress)) (manifest.Listing, error)

func codecOf(name string) codec.Codec {
	if formatOf(name).Codec() == codec.Zstd.Name() {
		return codec.Zstd
	}
	return codec.Zlib
}
