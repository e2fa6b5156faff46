package remote_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/gamepak/gamepak/remote"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// FuzzResponse gives one made-up answer to every request, with no network.
func FuzzResponse(f *testing.F) {
	f.Add(206, "bytes 2-4/10", "", int64(3), []byte("234"))
	f.Add(206, "bytes 0-9/10", "", int64(-1), []byte("0123456789"))
	f.Add(200, "", "", int64(10), []byte("0123456789"))
	f.Add(503, "", "7", int64(0), []byte{})
	f.Fuzz(func(t *testing.T, status int, contentRange, retryAfter string, length int64, body []byte) {
		c := &remote.Client{Attempts: 1,
			HTTP: &http.Client{Transport: transportFunc(func(*http.Request) (*http.Response, error) {
				header := http.Header{"Content-Range": {contentRange}, "Retry-After": {retryAfter}}
				return &http.Response{StatusCode: status, Header: header, ContentLength: length,
					Body: io.NopCloser(bytes.NewReader(body))}, nil
			})}}
		const url = "http://host.invalid/file"
		got, err := io.ReadAll(c.Stream(t.Context(),
			remote.Range{URL: url, Offset: 2, Length: 3, FileSize: 10, MaySkip: true}))
		if len(got) > 3 || err == nil && len(got) != 3 {
			t.Errorf("a range of 3 bytes gave %d, %v", len(got), err)
		}
		if file, err := c.Open(t.Context(), url); err == nil {
			if n, err := file.ReadAt(make([]byte, 8), 0); int64(n) > file.Size() || n < 8 && err == nil {
				t.Errorf("read %d of %d bytes, %v", n, file.Size(), err)
			}
		}
	})
}
