package encode

import (
	"cmp"
	"errors"
	"fmt"
	"io"
)

// open returns s's content, which fails unless it is exactly s.Size bytes long.
func (s *Source) open() (io.ReadCloser, error) {
	r, err := s.Open()
	if err != nil {
		return nil, err
	}
	return &exactReader{ReadCloser: r, source: s, left: s.Size}, nil
}

// readAll fills content, which is s.Size bytes long.
func (s *Source) readAll(content []byte) error {
	r, err := s.open()
	if err != nil {
		return err
	}
	defer r.Close()
	for filled := 0; ; {
		n, err := r.Read(content[filled:])
		if filled += n; err != nil || filled == len(content) {
			return err
		}
	}
}

type exactReader struct {
	io.ReadCloser
	source *Source
	left   int64
	ended  bool
	extra  [1]byte
}

// Read withholds the last bytes unless the end follows them, because callers
// that have all they asked for drop an error.
func (r *exactReader) Read(p []byte) (n int, err error) {
	if r.ended {
		return 0, io.EOF
	}
	if r.left > 0 {
		n, err = r.ReadCloser.Read(p[:min(int64(len(p)), r.left)])
		r.left -= int64(n)
	}
	if r.left == 0 && err == nil {
		if _, err = io.ReadFull(r.ReadCloser, r.extra[:]); err == nil {
			return 0, r.changed("more")
		}
	}
	switch {
	case err == nil:
		return n, nil
	case !errors.Is(err, io.EOF):
		return 0, err
	case r.left > 0:
		return 0, r.changed("fewer")
	}
	r.ended = true
	return n, nil
}

func (r *exactReader) changed(how string) error {
	return fmt.Errorf("%s changed while it was being packed: it has %s than the expected %d bytes; try again once nothing writes to it",
		cmp.Or(r.source.Origin, r.source.Path), how, r.source.Size)
}
