package remote_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
	"github.com/gamepak/gamepak/remote"
)

func serveBytes(data []byte, etag string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"`+etag+`"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

func impatient() *remote.Client {
	return &remote.Client{Pause: time.Millisecond, Attempts: 3}
}

func TestStreamThroughOneFault(t *testing.T) {
	data := testkit.Noise(0, 300_000)
	refused := map[string]error{
		"404": fs.ErrNotExist, "gzip": remote.ErrResponse, "overlong": remote.ErrResponse,
		"ignore-range": remote.ErrNoRanges,
	}
	for name, fault := range flakyhttp.Faults {
		if name == "corrupt" {
			continue // only a hash can tell
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := flakyhttp.Start(t, serveBytes(data, "a"))
			server.Spoil(flakyhttp.From(0, 1, fault))
			c := impatient()
			if name == "stall" {
				c.Timeout, c.Attempts = 200*time.Millisecond, 20
			}
			r := c.Stream(t.Context(), remote.Range{URL: server.URL, Offset: 1000, Length: 200_000, FileSize: 300_000})
			defer r.Close()
			got, err := io.ReadAll(r)
			if !errors.Is(err, refused[name]) || err == nil && !bytes.Equal(got, data[1000:201_000]) {
				t.Errorf("got %d bytes and %v, want %v", len(got), err, refused[name])
			}
		})
	}
}

func TestStreamResumesWhileItGainsGround(t *testing.T) {
	data := testkit.Noise(0, 1<<20)
	server := flakyhttp.Start(t, serveBytes(data, "a"))
	server.Spoil(flakyhttp.From(0, 10, flakyhttp.Cut(0.3)))
	c := impatient()
	got, err := io.ReadAll(c.Stream(t.Context(), remote.Range{URL: server.URL, Length: 1 << 20, FileSize: 1 << 20}))
	if want := (remote.Traffic{Requests: 11, Bytes: 1 << 20}); err != nil || !bytes.Equal(got, data) ||
		c.Traffic() != want {
		t.Errorf("%v; traffic %+v, want %+v", err, c.Traffic(), want)
	}
}

func TestStreamSkipsForAHostWithoutRanges(t *testing.T) {
	data := testkit.Noise(0, 100_000)
	server := flakyhttp.Start(t, serveBytes(data, "a"))
	server.Spoil(flakyhttp.Always(flakyhttp.IgnoreRange))
	c := impatient()
	got, err := io.ReadAll(c.Stream(t.Context(),
		remote.Range{URL: server.URL, Offset: 60_000, Length: 10, FileSize: 100_000, MaySkip: true}))
	if err != nil || !bytes.Equal(got, data[60_000:60_010]) || c.Traffic().Bytes != 60_010 {
		t.Errorf("got %x, %v for %+v", got, err, c.Traffic())
	}
}

func TestGet(t *testing.T) {
	server := flakyhttp.Start(t, serveBytes([]byte("hello"), "a"))
	url := strings.Replace(server.URL, "://", "://me:secret@", 1) + "/x?token=secret"
	for _, tt := range []struct {
		name     string
		fault    flakyhttp.Fault
		limit    int64
		requests int64
		want     string
	}{
		{"too long", nil, 4, 1, "longer than"},
		{"too long and unstated", flakyhttp.Overlong, 5, 1, "longer than"},
		{"forbidden", flakyhttp.Status(403, ""), 5, 1, "403"},
		{"down", flakyhttp.Status(503, ""), 5, 3, "tried 3 times"},
		{"down for long", flakyhttp.Status(503, "3600"), 5, 1, "try again in 1h"},
		{"down until a date", flakyhttp.Status(429, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)), 5, 1,
			"try again in"},
		{"dropped", flakyhttp.Drop, 5, 3, "/x: "},
	} {
		server.Spoil(flakyhttp.Always(tt.fault))
		c := impatient()
		_, err := c.Get(t.Context(), url, tt.limit)
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "secret") ||
			c.Traffic().Requests != tt.requests {
			t.Errorf("%s: %v after %+v", tt.name, err, c.Traffic())
		}
	}
}

func TestRetryAfterIsHonouredAndCancellable(t *testing.T) {
	server := flakyhttp.Start(t, serveBytes([]byte("hello"), "a"))
	server.Spoil(flakyhttp.From(0, 1, flakyhttp.Status(429, "60")))
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := impatient().Get(ctx, server.URL, 5); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want it to be still waiting", err)
	}
}

func TestFile(t *testing.T) {
	for _, size := range []int{0, 1, 100_000} {
		for _, fault := range []flakyhttp.Fault{nil, flakyhttp.IgnoreRange} {
			data := testkit.Noise(0, size)
			server := flakyhttp.Start(t, serveBytes(data, "a"))
			server.Spoil(flakyhttp.Always(fault))
			f, err := impatient().Open(t.Context(), server.URL)
			if err != nil {
				t.Fatal(err)
			}
			if err := iotest.TestReader(io.NewSectionReader(f, 0, f.Size()), data); err != nil {
				t.Errorf("%d bytes: %v", size, err)
			}
		}
	}
}

func TestFileReadsAheadAndNoticesReplacement(t *testing.T) {
	data := testkit.Noise(0, 16<<20)
	server := flakyhttp.Start(t, serveBytes(data, "a"))
	c := impatient()
	f, err := c.Open(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.Copy(io.Discard, io.NewSectionReader(f, 0, 7<<20)); err != nil || c.Traffic().Requests > 8 {
		t.Errorf("%v after %+v", err, c.Traffic())
	}
	server.Spoil(flakyhttp.Always(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		serveBytes(data, "b")(w, r)
	}))
	if _, err := f.ReadAt(make([]byte, 1), 15<<20); !errors.Is(err, remote.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}
