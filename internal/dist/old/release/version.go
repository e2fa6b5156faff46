package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/old/content"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
)

// A version is one pack on its way into a release.
type version struct {
	manifest.Pack
	record *manifest.Record // nil until it is read or made

	// These are set for an imported pack, and loaded for another if deltas need it.
	path    string
	listing manifest.Listing
}

func (d *draft) open(path string) (*gamepak.Archive, error) {
	return gamepak.Opener{Limits: d.Limits}.Open(path)
}

// importPack takes a private copy of a pack, so that what is verified is what
// is hashed and uploaded, whatever a build does to the original meanwhile.
func (d *draft) importPack(ctx context.Context, path string) (*version, error) {
	v := &version{Pack: manifest.Pack{Name: filepath.Base(path)}}
	if err := d.snapshot(ctx, path, v); err != nil {
		return nil, err
	}
	index, err := d.inspect(ctx, v.path)
	if errors.Is(err, ErrKeyShipped) {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s changed while it was being published: %w", path, err)
	}
	v.ID, v.listing = index.Listing.ID(), index.Listing
	if err := d.recognize(ctx, v, index); err != nil || v.record != nil {
		return v, err
	}
	v.record, err = d.newRecord(ctx, v.path, index)
	return v, err
}

func (d *draft) snapshot(ctx context.Context, path string, v *version) error {
	a, err := d.open(path)
	if err != nil {
		return err
	}
	defer a.Close()
	if format, _ := gamepak.FormatFor(path); format != a.Format() {
		return fmt.Errorf("%s is in the %s format; rename or convert it", path, a.Format())
	}
	if err := a.CheckPatch(); err != nil {
		return err
	}
	if err := a.Verify(ctx, gamepak.VerifyOptions{Progress: d.Progress}); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Size() == a.Info().PackSize {
		v.path, err = d.writeTemp(func(w io.Writer) error {
			return readFile(ctx, path, func(r io.Reader) (err error) {
				_, err = fileio.Copy(w, r)
				return err
			})
		})
		return err
	}
	// It is a pair, or lies within another file.
	w := gamepak.NewWriter(a.Format(), gamepak.WriteOptions{Progress: d.Progress})
	if err := w.AddFS(a); err != nil {
		return err
	}
	v.path = d.tempPath()
	_, err = w.WriteFile(ctx, v.path)
	return err
}

func readFile(ctx context.Context, path string, use func(io.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(fileio.Watch(ctx, f, nil))
}

func (d *draft) inspect(ctx context.Context, path string) (*manifest.Index, error) {
	a, err := d.open(path)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	listing, err := content.ScanTo(ctx, a, d.Progress, patternsOf(d.Options).watch)
	if err != nil {
		return nil, err
	}
	index := &manifest.Index{Listing: listing, Extents: make([]manifest.Extent, len(listing))}
	for e := range pack.Records(a) {
		i, _ := listing.Find(e.Path)
		index.Extents[i] = manifest.Extent{Offset: e.Offset, Size: e.Stored, Compressed: e.Compressed}
	}
	return index, nil
}

// recognize gives v the record of a recent release with the same content and the
// same entries stored, if its objects are all there, so that a pack which was
// only compressed at another level is not uploaded.
func (d *draft) recognize(ctx context.Context, v *version, index *manifest.Index) error {
	for _, m := range slices.Concat(d.channel.history, d.bases) {
		old, _ := m.Pack(v.Name)
		if old.ID != v.ID {
			continue
		}
		record, err := d.store.readRecord(ctx, old)
		var published *manifest.Index
		if err == nil {
			published, err = d.readIndex(ctx, record)
		}
		if err == nil && !slices.Equal(published.Stored(), index.Stored()) {
			continue
		}
		if err == nil {
			err = transfer(ctx, record.Objects(), d.store.files.Check)
		}
		if err == nil {
			v.Pack, v.record = old, record
		}
		if !isLost(err) {
			return err
		}
	}
	return nil
}

// isLost reports whether err means that the store's copy of something is gone
// or damaged, rather than that the store cannot be reached.
func isLost(err error) bool {
	return slices.ContainsFunc([]error{
		fs.ErrNotExist, manifest.ErrMismatch, manifest.ErrInvalid, gamepak.ErrDamaged, gamepak.ErrNotPack,
	}, func(kind error) bool { return errors.Is(err, kind) })
}

func (d *draft) newRecord(ctx context.Context, path string, index *manifest.Index) (r *manifest.Record, err error) {
	r = &manifest.Record{Stored: manifest.EncodeStored(index.Stored())}
	var blocks []byte
	err = readFile(ctx, path, func(f io.Reader) (err error) {
		r.File, blocks, err = manifest.HashBlocks(f)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.addFile(r.File, path)
	if r.File.Size > manifest.BlockSize {
		if r.Blocks, err = d.addBytes(blocks); err != nil {
			return nil, err
		}
	}
	r.Index, err = d.addBytes(index.Encode())
	return r, err
}

func (d *draft) readIndex(ctx context.Context, r *manifest.Record) (*manifest.Index, error) {
	body, err := d.store.readObject(ctx, r.Index)
	if err != nil {
		return nil, err
	}
	return manifest.ParseIndex(body, r.File.Size)
}

// measure adds up a version's files, without downloading the pack.
func (d *draft) measure(ctx context.Context, v *version) (total volume, err error) {
	listing := v.listing
	if v.path == "" {
		record, err := d.store.readRecord(ctx, v.Pack)
		if err != nil {
			return total, err
		}
		index, err := d.readIndex(ctx, record)
		if err != nil {
			return total, err
		}
		listing = index.Listing
	}
	for _, e := range listing {
		total.files, total.bytes = total.files+1, total.bytes+e.Content.Size
	}
	return total, nil
}

// load makes a stored version readable on this machine.
func (d *draft) load(ctx context.Context, v *version) (err error) {
	if v.record == nil {
		if v.record, err = d.store.readRecord(ctx, v.Pack); err != nil {
			return err
		}
	}
	if v.path != "" {
		return nil
	}
	index, err := d.readIndex(ctx, v.record)
	if err != nil {
		return err
	}
	v.listing = index.Listing
	v.path, err = d.store.files.Local(ctx, v.record.File.Path(), d.tempPath())
	return err
}
