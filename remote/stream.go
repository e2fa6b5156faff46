package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// A Range is a part of a file whose size is known.
type Range struct {
	URL            string
	Offset, Length int64
	FileSize       int64
	// MaySkip accepts a host that ignores Range, and reads past the bytes
	// before Offset. Without it such a host gives [ErrNoRanges].
	MaySkip bool

	version string
}

// Stream returns the bytes of a range, in as many requests as it takes. It
// sends nothing before the first Read.
func (c *Client) Stream(ctx context.Context, r Range) io.ReadCloser {
	return &stream{ctx: ctx, client: c, left: r}
}

type stream struct {
	ctx       context.Context
	client    *Client
	left      Range
	resp      *response
	remaining int64 // bytes left in resp; a host may send a shorter range than was asked for

	resumedAt int64 // the offset at which resp began
	failures  int   // requests in a row that brought nothing
}

func (s *stream) Read(p []byte) (n int, err error) {
	if s.left.Length == 0 {
		return 0, io.EOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	for n == 0 {
		if s.resp == nil {
			err = s.connect()
		}
		if err == nil {
			n, err = s.receive(p)
			if s.madeProgress(err) {
				s.failures = 0
			}
		}
		if err != nil || s.remaining == 0 {
			_ = s.Close()
		}
		if err != nil {
			s.failures++
			if err = s.client.backOff(s.ctx, s.left.URL, s.failures, err); err != nil {
				return n, err
			}
		}
	}
	return n, nil
}

// madeProgress reports whether the response has just ended, with err or complete, and delivered enough to reset
// the count of failures. A few bytes before a timeout are not enough.
func (s *stream) madeProgress(err error) bool {
	if err == nil {
		return s.remaining == 0
	}
	gained := s.left.Offset - s.resumedAt
	return gained >= minProgress || gained > 0 && !errors.Is(err, errSilent)
}

func rangeHeader(offset, length int64) http.Header {
	return http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)}}
}

func (s *stream) connect() (err error) {
	want, header := s.left, http.Header{}
	s.resumedAt = want.Offset
	whole := want.Length == want.FileSize
	if !whole {
		header = rangeHeader(want.Offset, want.Length)
	}
	if s.resp, err = s.client.send(s.ctx, want.URL, header); err != nil {
		return err
	}
	got := s.resp
	switch {
	case want.version != "" && got.version != "" && got.version != want.version:
		return permanent{ErrChanged}
	case got.total >= 0 && got.total != want.FileSize:
		return fmt.Errorf("%w: the file has %d bytes, not %d", ErrResponse, got.total, want.FileSize)
	case got.partial && (got.start != want.Offset || got.length > want.Length):
		return fmt.Errorf("%w: another range than the one asked for", ErrResponse)
	case got.partial:
		s.remaining = got.length
		return nil
	case !whole && !want.MaySkip:
		return permanent{ErrNoRanges}
	}
	s.remaining = want.Length
	_, err = io.CopyN(io.Discard, got, want.Offset)
	return unexpectedEOF(err)
}

func (s *stream) receive(p []byte) (int, error) {
	n, err := io.ReadAtLeast(s.resp, p[:min(int64(len(p)), s.remaining)], 1)
	if int64(n) == s.remaining && (s.resp.partial || s.left.Offset+s.remaining == s.left.FileSize) {
		// Reading to the end also frees the connection for the next request.
		if more, _ := s.resp.Read(make([]byte, 1)); more > 0 {
			return 0, permanent{errTooLong}
		}
	}
	s.remaining -= int64(n)
	s.left.Offset += int64(n)
	s.left.Length -= int64(n)
	return n, unexpectedEOF(err)
}

// unexpectedEOF turns io.EOF into io.ErrUnexpectedEOF, so that a truncated body is retried.
func unexpectedEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (s *stream) Close() error {
	if s.resp != nil {
		s.resp.Close()
		s.resp = nil
	}
	return nil
}
