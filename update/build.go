package update

import (
	"context"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/patch"
)

// A builder encodes a pack's new version from the old one and the fresh contents.
type builder struct {
	folder  folder
	pack    manifest.Pack
	old     *localPack
	oldKeys map[manifest.Ref]string
	fresh   *spool
	level   int
	target  manifest.Listing
	// stored says, for each entry of target, whether the release holds it
	// uncompressed. It is nil if the record does not say.
	stored []bool
}

// build returns the new listing, and the installer of an append to the old pack's
// patch. If that is nil, it has written a whole pack to f.builtPath instead.
func build(ctx context.Context, f folder, p *packPlan, level int) (manifest.Listing, installer, error) {
	fresh, err := f.newSpool(stagingName(p.pack, ".fresh"))
	if err != nil {
		return nil, nil, err
	}
	defer fresh.Close()
	_, highest := codecOf(p.pack.Name).Levels()
	b := builder{
		folder: f, pack: p.pack, old: p.old, oldKeys: p.old.keysByContent(), fresh: fresh, level: min(level, highest),
	}
	if b.target, err = unpack(ctx, f, p, fresh); err != nil {
		return nil, nil, err
	}
	if b.stored, err = manifest.ParseStored(p.record.Stored, len(b.target)); err != nil {
		return nil, nil, err
	}
	if !p.mayAppend() {
		return b.target, nil, b.writeWhole(ctx, nil)
	}
	appender, err := b.planAppend(ctx)
	if err != nil {
		return nil, nil, err
	}
	if appender.plan.Summary.PatchSize < p.record.File.Size {
		return b.target, appender, nil
	}
	// The patch would be as large as a whole pack.
	defer appender.close()
	return b.target, nil, b.writeWhole(ctx, appender.fresh)
}

func (b builder) isStored(key string) bool {
	i, found := b.target.Find(key)
	return found && b.stored != nil && b.stored[i]
}

// oldKey returns a key under which the old pack has e's content, e's own if
// possible, or "".
func (b builder) oldKey(e manifest.Entry) string {
	if i, found := b.old.listing.Find(e.Key); found && b.old.listing[i] == e {
		return e.Key
	}
	return b.oldKeys[e.Content]
}

// newWriter refuses no name or content, since the publisher has decided what the pack may hold.
func (b builder) newWriter(storeIf func(name string) bool) *gamepak.Writer {
	return gamepak.NewWriter(formatOf(b.pack.Name), gamepak.WriteOptions{
		Level: b.level, StoreIf: storeIf, CompressStored: b.stored != nil, RawKeys: true, AllowSecrets: true,
		Disk: b.folder.disk, Progress: b.folder.progress,
	})
}

// writeWhole writes the new pack. It copies the old one's payloads, and those of
// packedFresh if packFresh has made that already.
func (b builder) writeWhole(ctx context.Context, packedFresh *gamepak.Archive) (err error) {
	w := b.newWriter(b.isStored)
	for _, e := range b.target {
		switch key := b.oldKey(e); {
		case key != "":
			err = w.AddEntry(e.Key, b.old.archive, key)
		case packedFresh != nil:
			err = w.AddEntry(e.Key, packedFresh, e.Content.Sum.String())
		default:
			err = w.AddFunc(e.Key, e.Content.Size, b.fresh.opener(e.Content))
		}
		if err != nil {
			return err
		}
	}
	_, err = w.WriteFile(ctx, b.folder.builtPath(b.pack))
	return err
}

// packFresh compresses the fresh contents into a temporary pack, each named by its hash.
func (b builder) packFresh(ctx context.Context) (*gamepak.Archive, error) {
	storedSums := map[string]bool{}
	for i, stored := range b.stored {
		if c := b.target[i].Content; stored && b.oldKeys[c] == "" {
			storedSums[c.Sum.String()] = true
		}
	}
	w := b.newWriter(func(name string) bool { return storedSums[name] })
	for c := range b.fresh.offsets {
		if err := w.AddFunc(c.Sum.String(), c.Size, b.fresh.opener(c)); err != nil {
			return nil, err
		}
	}
	path := b.folder.stagingPath(stagingName(b.pack, ".changes"))
	if _, err := w.WriteFile(ctx, path); err != nil {
		return nil, err
	}
	return b.folder.opener().Open(path)
}

func (b builder) planAppend(ctx context.Context) (appendInstaller, error) {
	fresh, err := b.packFresh(ctx)
	if err != nil {
		return appendInstaller{}, err
	}
	files := make([]patch.File, len(b.target))
	for i, e := range b.target {
		if files[i] = (patch.File{Path: e.Key, Keep: b.oldKey(e)}); files[i].Keep == "" {
			files[i].From, files[i].FromPath = fresh, e.Content.Sum.String()
		}
	}
	o := patch.Options{Disk: b.folder.disk, Limits: b.folder.limits, Level: b.level, StoreIf: b.isStored}
	plan, err := patch.NewPlan(ctx, b.old.pair, files, o)
	if err != nil {
		_ = fresh.Close() // only read
		return appendInstaller{}, err
	}
	return appendInstaller{plan, fresh}, nil
}
