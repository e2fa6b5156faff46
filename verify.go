package gamepak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sort"
	"strconv"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/progress"
)

// VerifyOptions are the settings of [Archive.Verify].
type VerifyOptions struct {
	// Warn is told of what is odd about a pack, but does not keep its engine from reading it.
	Warn     func(message string)
	Progress func(Progress)
}

// Verify decodes every payload once, on all cores, and checks everything that
// the format lets it check. It returns the first damage that it finds: see
// also [ErrDamagedPatch]. An ignored patch or an unfinished append is no damage.
func (a *Archive) Verify(ctx context.Context, o VerifyOptions) error {
	extents := a.distinctExtents()
	total := int64(0)
	for _, e := range extents {
		total = addSizes(total, e.Size)
	}
	if err := a.checkWhole(total); err != nil {
		return err
	}
	for i := range a.pairs {
		total += a.base(i).Size() - int64(a.rules.HeaderSize)
	}
	done := progress.Counter(o.Progress, "verify", total)

	// A hash is one long step, so it starts first. Its verdict comes after that
	// on a damaged entry of a base, which has a name and says more, and before
	// that on a patch, which is worth nothing without its base.
	batches := parallel.LargestFirst(extents, entrySize)
	verdicts := make([]error, len(a.pairs)+len(batches))
	var steps []func(context.Context) error
	for i := range a.pairs {
		steps = append(steps, func(ctx context.Context) error {
			verdicts[i] = a.checkPackHash(ctx, i, done)
			return nil
		})
	}
	for i, batch := range batches {
		steps = append(steps, func(ctx context.Context) (err error) {
			verdicts[len(a.pairs)+i], err = a.checkPayloads(ctx, batch, done)
			return err
		})
	}
	err := parallel.Each(ctx, steps, func(ctx context.Context, step func(context.Context) error) error { return step(ctx) })
	if err := cmp.Or(err, cmp.Or(verdicts...)); err != nil {
		return err
	}
	return a.reportOddities(extents, o.Warn)
}

// reportOddities tells warn what is unusual about payloads that have all been read.
func (a *Archive) reportOddities(payloads []*format.Entry, warn func(string)) error {
	var trailing, unsummed []string
	for _, e := range payloads {
		if e.Compressed && a.hasTrailing(e) {
			trailing = append(trailing, e.Path)
		}
		if a.rules.OptionalSum && e.Sum == 0 && e.Size > 0 {
			unsummed = append(unsummed, e.Path)
		}
	}
	some := func(paths []string) string {
		if len(paths) == 1 {
			return strconv.Quote(paths[0])
		}
		return fmt.Sprintf("%q and %d more", paths[0], len(paths)-1)
	}
	if len(trailing) > 0 {
		message := "bytes follow the end of the compressed stream of " + some(trailing)
		if a.rules.ForbidsTrailing {
			return a.parts[0].blame(packerr.Damaged("%s; the files can be read, but the engine's packager "+
				"refuses such a pack, and converting it drops those bytes", message))
		} else if warn != nil {
			warn(message + "; the engine ignores them, and converting the pack drops them")
		}
	}
	if len(unsummed) > 0 && warn != nil {
		warn("there is no checksum for " + some(unsummed) + ", so damage can go unseen; converting the pack adds them")
	}
	return nil
}

// checkPayloads tells damage to a patch from any other failure. The entries are
// in order of source.
func (a *Archive) checkPayloads(ctx context.Context, entries []*format.Entry, done func(int64)) (inPatch, other error) {
	for len(entries) > 0 {
		source := entries[0].Source
		n := sort.Search(len(entries), func(i int) bool { return entries[i].Source != source })
		err := a.checkBatch(ctx, entries[:n], done)
		if _, inPair := fores.SplitSource(source); inPair == fores.InPatch && errors.Is(err, ErrDamaged) {
			inPatch = cmp.Or(inPatch, fmt.Errorf("%w: %w", ErrDamagedPatch, err))
		} else if err != nil {
			return nil, err
		}
		entries = entries[n:]
	}
	return inPatch, nil
}

func (a *Archive) base(pair int) part { return a.parts[fores.SourceOf(pair, fores.InBase)] }

// checkBatch decodes small entries side by side, so that their checksums can be
// computed together. A large entry is always alone in its batch.
func (a *Archive) checkBatch(ctx context.Context, batch []*format.Entry, done func(int64)) error {
	if len(batch) == 1 {
		return a.copyTo(ctx, io.Discard, batch[0], done)
	}
	total := int64(0)
	for _, e := range batch {
		total += e.Size
	}
	memory := buffer.Get(int(total))
	defer memory.Release()
	contents, free := make([][]byte, len(batch)), memory.Bytes
	for i, e := range batch {
		contents[i], free = free[:e.Size], free[e.Size:]
		if err := a.decode(a.parts[e.Source], e, contents[i]); err != nil {
			return a.readError(e, err)
		}
	}
	for i, sum := range a.rules.Checksum.OfEach(contents) {
		if err := a.checkSum(batch[i], sum); err != nil {
			return a.readError(batch[i], err)
		}
	}
	done(total)
	return nil
}

func (a *Archive) checkPackHash(ctx context.Context, pair int, done func(int64)) error {
	const step = 1 << 20
	base, sum := a.base(pair), fnv.Seed
	for at := int64(a.rules.HeaderSize); at < base.Size(); at += step {
		err := base.View(at, int(min(step, base.Size()-at)), func(b []byte) error {
			sum = fnv.Update(sum, b)
			done(int64(len(b)))
			return nil
		})
		if err := cmp.Or(base.blame(err), ctx.Err()); err != nil {
			return err
		}
	}
	if sum != a.pairs[pair].base.PackHash {
		return base.blame(packerr.Damaged("its bytes do not match its PackHash"))
	}
	return nil
}
