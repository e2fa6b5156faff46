package update

import (
	"context"
	"fmt"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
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
	link string // where the pack is a symbolic link to, if it is one

	record *manifest.Record
	route
	// stored says, for each entry of the target, whether the release holds it
	// uncompressed. It is nil if the publisher did not say.
	stored []bool

	// The staged result is either the pack at packPath, or an append.
	ready   bool
	append  *patch.Plan
	changes *gamepak.Archive
	linked  *disk.Replacement // a copy of the staged pack beside the link's target
}

func (j *job) stagingPath(suffix string) string { return j.ownPath("staging", j.tag+suffix) }
func (j *job) packPath() string                 { return j.stagingPath(".pack") }

func (j *job) mayAppend() bool {
	return j.old.sound && j.old.id != j.pack.ID && formatOf(j.pack.Name) == gamepak.Fores
}

func (j *job) isStored(key string) bool {
	i, found := j.target.Find(key)
	return found && j.stored != nil && j.stored[i]
}

// oldKey returns a key of the old pack that has e's content, e's own if possible.
func (j *job) oldKey(e manifest.Entry, own map[manifest.Ref]string) string {
	if i, found := j.old.listing.Find(e.Key); found && j.old.listing[i] == e {
		return e.Key
	}
	return own[e.Content]
}

func (j *job) close() {
	if j.append != nil {
		_ = j.append.Close() // a failed append has reported itself
	}
	if j.changes != nil {
		_ = j.changes.Close() // only read
	}
	if j.linked != nil {
		_ = j.linked.Close() // the next run reclaims it
	}
	j.append, j.changes, j.linked = nil, nil, nil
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
