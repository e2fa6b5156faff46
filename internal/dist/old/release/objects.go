package release

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/pack"
)

// transfers is how many requests to a store run at once.
const transfers = 8

// objects are the files that a draft may upload.
type objects struct {
	store   *Store
	scratch *scratchDir

	mu      sync.Mutex
	files   int
	pending map[manifest.Ref]string
}

func (o *objects) close() { o.scratch.remove() }

// tempPath returns a new name in the scratch folder.
func (o *objects) tempPath() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.files++
	return filepath.Join(o.scratch.path, strconv.Itoa(o.files))
}

// writeTemp makes a scratch file.
func (o *objects) writeTemp(write func(io.Writer) error) (path string, err error) {
	f, err := os.Create(o.tempPath())
	if err != nil {
		return "", err
	}
	w := bufio.NewWriterSize(f, 256<<10)
	if err = write(w); err == nil {
		err = w.Flush()
	}
	return f.Name(), errors.Join(err, f.Close())
}

func (o *objects) addFile(ref manifest.Ref, path string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending[ref] = path
}

// add makes an object of what write writes. No bytes give the zero Ref.
func (o *objects) add(write func(io.Writer) error) (manifest.Ref, error) {
	h := sha256.New()
	path, err := o.writeTemp(func(w io.Writer) error { return write(io.MultiWriter(w, h)) })
	if err != nil {
		return manifest.Ref{}, err
	}
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return manifest.Ref{}, err
	}
	ref := manifest.Ref{Sum: manifest.Sum(h.Sum(nil)), Size: info.Size()}
	o.addFile(ref, path)
	return ref, nil
}

func (o *objects) addBytes(b []byte) (manifest.Ref, error) {
	return o.add(func(w io.Writer) error {
		_, err := w.Write(b)
		return err
	})
}

// missing returns those of the needed objects that have to be uploaded. It
// fails if one is neither in the store nor pending.
func (o *objects) missing(ctx context.Context, needed []manifest.Ref) (missing []manifest.Ref, err error) {
	slices.SortFunc(needed, func(a, b manifest.Ref) int { return bytes.Compare(a.Sum[:], b.Sum[:]) })
	err = transfer(ctx, slices.Compact(needed), func(ctx context.Context, ref manifest.Ref) error {
		if o.pending[ref] == "" {
			return o.store.require(ctx, ref)
		}
		if err := o.store.files.Check(ctx, ref); !isLost(err) {
			return err
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		missing = append(missing, ref)
		return nil
	})
	return missing, err
}

// require makes sure of an object that an earlier release stored.
func (s *Store) require(ctx context.Context, ref manifest.Ref) error {
	size, err := s.files.Size(ctx, ref.Path())
	if errors.Is(err, fs.ErrNotExist) || err == nil && size != ref.Size {
		return fmt.Errorf("%s/%s is missing or cut short; publish all of the channel's packs again", s.name, ref.Path())
	}
	return err
}

func (o *objects) upload(ctx context.Context, refs []manifest.Ref, total int64, report func(gamepak.Progress)) error {
	done := pack.Counter(report, pack.StageUpload, total)
	return transfer(ctx, refs, func(ctx context.Context, ref manifest.Ref) error {
		defer done(ref.Size)
		return o.store.files.Put(ctx, ref.Path(), o.pending[ref])
	})
}

// transfer calls work for each item, several at once.
func transfer[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(transfers)
	for _, item := range items {
		g.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, item)
		})
	}
	return g.Wait()
}
