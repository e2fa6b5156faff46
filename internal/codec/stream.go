package codec

import (
	"errors"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/packerr"
)

// A decoder reads forward through one payload.
type decoder interface {
	io.Reader
	// restart moves to the last offset at or before target from which it can
	// decode, and returns it. It stays at current if that is closer. current is
	// negative if the decoder has no valid position.
	restart(current, target int64) (int64, error)
	release()
}

// A Stream gives random access to a compressed payload that has no block table.
// Reading forward is cheap. Going back resumes from a checkpoint in zlib, and
// from the start in zstd. It is for one goroutine at a time.
type Stream struct {
	decoder decoder
	input   *errorRecorder
	size    int64
	at      int64 // negative before the first read and after a failure
}

// ReadAt implements io.ReaderAt. A read that reaches the end also checks that
// the payload ends there.
func (s *Stream) ReadAt(p []byte, off int64) (int, error) {
	if off >= s.size {
		return 0, io.EOF
	}
	n := int(min(int64(len(p)), s.size-off))
	s.input.err = nil
	if err := s.fill(p[:n], off); err != nil {
		s.at = -1
		if s.input.err != nil {
			return 0, s.input.err
		}
		return 0, corrupt(err)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (s *Stream) fill(p []byte, off int64) (err error) {
	if off != s.at {
		if err := s.moveTo(off); err != nil {
			return err
		}
	}
	if _, err := io.ReadFull(s.decoder, p); err != nil {
		return err
	}
	if s.at += int64(len(p)); s.at < s.size {
		return nil
	}
	switch _, err := io.ReadFull(s.decoder, make([]byte, 1)); {
	case err == nil:
		return errTooLong
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

func (s *Stream) moveTo(off int64) (err error) {
	if s.at, err = s.decoder.restart(s.at, off); err != nil {
		return err
	}
	skipped := buffer.Get(64 << 10)
	defer skipped.Release()
	for s.at < off && err == nil {
		var n int
		n, err = io.ReadFull(s.decoder, skipped.Bytes[:min(int64(len(skipped.Bytes)), off-s.at)])
		s.at += int64(n)
	}
	return err
}

// Close frees the decoder.
func (s *Stream) Close() error {
	s.decoder.release()
	return nil
}

var (
	errTooLong  = errors.New("it decodes to more than its declared size")
	errTooShort = errors.New("it decodes to less than its declared size")
)

func corrupt(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errTooShort
	}
	return packerr.Damaged("bad compressed data: %w", err)
}

// An errorRecorder keeps the last I/O error, because decoders report a failure
// of the disk or network in the same way as bad data.
type errorRecorder struct {
	payload *io.SectionReader
	err     error
}

func (r *errorRecorder) ReadAt(p []byte, off int64) (int, error) {
	n, err := r.payload.ReadAt(p, off)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// from returns a reader of the payload from off on.
func (r *errorRecorder) from(off int64) *io.SectionReader {
	return io.NewSectionReader(r, off, r.payload.Size()-off)
}
