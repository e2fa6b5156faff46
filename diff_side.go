package gamepak

import (
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"maps"
	"sync"

	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/parallel"
)

type digest [sha256.Size]byte

// A side is one of the two sets of files that [Diff] compares.
type side struct {
	fs.FS
	files   listing
	archive *Archive // if FS is one
	shared  map[format.Entry]*sharedPayload
}

// A sharedPayload is hashed once, however many files have it.
type sharedPayload struct {
	once   sync.Once
	digest digest
	err    error
}

func newSide(fsys fs.FS) (side, error) {
	files, err := listFiles(fsys)
	s := side{FS: fsys, files: files}
	if s.archive, _ = fsys.(*Archive); s.archive == nil || err != nil {
		return s, err
	}
	s.shared = map[format.Entry]*sharedPayload{}
	for i := range files {
		if files[i].Size <= cheapSize {
			continue
		}
		payload := nameless(&files[i])
		if shared, seen := s.shared[payload]; !seen {
			s.shared[payload] = nil
		} else if shared == nil {
			s.shared[payload] = new(sharedPayload)
		}
	}
	maps.DeleteFunc(s.shared, func(_ format.Entry, p *sharedPayload) bool { return p == nil })
	return s, nil
}

// sharedBy returns e's payload if other files have it too, or else nil.
func (s side) sharedBy(e *format.Entry) *sharedPayload { return s.shared[nameless(e)] }

// opener gives the content of a file, until ctx ends.
func (s side) opener(ctx context.Context, name string) func() (io.ReadCloser, error) {
	return ctxio.Opener(ctx, func() (io.ReadCloser, error) { return s.Open(name) })
}

func (s side) digest(ctx context.Context, e *format.Entry) (digest, error) {
	p := s.sharedBy(e)
	if p == nil {
		return s.hash(ctx, e.Path)
	}
	p.once.Do(func() { p.digest, p.err = s.hash(ctx, e.Path) })
	return p.digest, p.err
}

func (s side) hash(ctx context.Context, name string) (digest, error) {
	r, err := s.opener(ctx, name)()
	if err != nil {
		return digest{}, err
	}
	defer r.Close()
	h := sha256.New()
	_, err = parallel.Copy(h, r)
	return digest(h.Sum(nil)), err
}

type hashedChange struct {
	*Change
	digest digest
}

// hashed returns those of the side's files that have the size of one of others.
func (s side) hashed(ctx context.Context, files, others []Change) ([]hashedChange, error) {
	sizes := map[int64]bool{}
	for _, c := range others {
		sizes[c.size()] = true
	}
	var hashed []hashedChange
	for i := range files {
		if sizes[files[i].size()] {
			hashed = append(hashed, hashedChange{Change: &files[i]})
		}
	}
	return hashed, eachChange(ctx, hashed, func(ctx context.Context, c *hashedChange) (err error) {
		c.digest, err = s.digest(ctx, s.files.find(c.Path))
		return err
	})
}
