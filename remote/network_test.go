package remote_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/remote"
)

// A mutableConn drops what is written to it while it is muted, as a dead route does.
type mutableConn struct {
	net.Conn
	muted atomic.Bool
}

func (c *mutableConn) Write(p []byte) (int, error) {
	if c.muted.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestASilentHTTP2ConnectionIsReplaced(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	var latest atomic.Pointer[mutableConn]
	transport := server.Client().Transport.(*http.Transport)
	transport.DialContext = func(ctx context.Context, _, to string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", to)
		latest.Store(&mutableConn{Conn: conn})
		return latest.Load(), err
	}
	c := &remote.Client{HTTP: server.Client(), Timeout: 300 * time.Millisecond, Pause: time.Millisecond}
	for range 2 {
		if got, err := c.Get(t.Context(), server.URL, 100); err != nil || string(got) != "HTTP/2.0" {
			t.Fatalf("got %q, %v", got, err)
		}
		latest.Load().muted.Store(true)
	}
}

// A fakeHost answers with no network, so that tests can run on a fake clock.
type fakeHost func(*http.Request) *http.Response

func (h fakeHost) RoundTrip(r *http.Request) (*http.Response, error) { return h(r), nil }

func (h fakeHost) client() *remote.Client { return &remote.Client{HTTP: &http.Client{Transport: h}} }

func record(h http.Handler, r *http.Request) *http.Response {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w.Result()
}

// A slowBody gives a number of bytes every ten seconds.
type slowBody struct {
	io.ReadCloser
	ctx  context.Context
	step int
}

func (b slowBody) Read(p []byte) (int, error) {
	p = p[:min(len(p), b.step)]
	select {
	case <-b.ctx.Done():
		return 0, b.ctx.Err()
	case <-time.After(10 * time.Second * time.Duration(len(p)) / time.Duration(b.step)):
		return b.ReadCloser.Read(p)
	}
}

// downloads are the two ways to fetch a file, by name.
func downloads(ctx context.Context, size int64) map[string]func(*remote.Client) ([]byte, error) {
	const url = "http://127.0.0.1/file"
	return map[string]func(*remote.Client) ([]byte, error){
		"Get": func(c *remote.Client) ([]byte, error) { return c.Get(ctx, url, size) },
		"Stream": func(c *remote.Client) ([]byte, error) {
			return io.ReadAll(c.Stream(ctx, remote.Range{URL: url, Length: size, FileSize: size}))
		},
	}
}

func TestADrippingHostIsSilentAndASlowOneIsNot(t *testing.T) {
	data := testkit.Noise(0, 20_000)
	synctest.Test(t, func(t *testing.T) {
		for name, download := range downloads(t.Context(), 20_000) {
			for step, want := range map[int]error{1: os.ErrDeadlineExceeded, 2000: nil} {
				c := fakeHost(func(r *http.Request) *http.Response {
					resp := record(serveBytes(data, "a"), r)
					resp.Body = slowBody{resp.Body, r.Context(), step}
					return resp
				}).client()
				began := time.Now()
				got, err := download(c)
				if !errors.Is(err, want) || err == nil && !bytes.Equal(got, data) || time.Since(began) > 5*time.Minute {
					t.Errorf("%s at %d bytes in 10 s: %v after %v", name, step, err, time.Since(began))
				}
			}
		}
	})
}

func TestAMinuteOf503IsOutlastedAndAnHourIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for name, download := range downloads(t.Context(), 5) {
			for _, outage := range []time.Duration{time.Minute, time.Hour} {
				began := time.Now()
				_, err := download(fakeHost(func(r *http.Request) *http.Response {
					resp := record(serveBytes([]byte("hello"), "a"), r)
					if time.Since(began) < outage {
						resp.StatusCode = http.StatusServiceUnavailable
					}
					return resp
				}).client())
				if (err == nil) != (outage == time.Minute) || time.Since(began) > 4*time.Minute {
					t.Errorf("%s with an outage of %v: %v after %v", name, outage, err, time.Since(began))
				}
			}
		}
	})
}
