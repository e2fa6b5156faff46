package remote_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
	"github.com/gamepak/gamepak/remote"
)

// servePack opens a pack of files through a host of its own.
func servePack(t *testing.T, files testkit.Files) (*gamepak.Archive, *remote.Client, *flakyhttp.Server) {
	t.Helper()
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
	testkit.Must(t, w.AddFS(files.FS()))
	pack, err := w.Bytes(t.Context())
	testkit.Must(t, err)
	server := flakyhttp.Start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(pack))
	}))
	c := &remote.Client{Pause: time.Millisecond}
	a, err := c.OpenPack(t.Context(), server.URL+"/game.rpak", gamepak.Limits{})
	testkit.Must(t, err)
	return a, c, server
}

func manyFiles() testkit.Files {
	files, noise := testkit.Files{"empty": {}}, testkit.Noise(1, 1<<20)
	for i := range 600 {
		files[fmt.Sprintf("%03d", i)] = noise[i*1000:][:2000+i*37%9000]
	}
	return files
}

func wantLoad(t *testing.T, a *gamepak.Archive, files testkit.Files, names []string) {
	t.Helper()
	contents, err := gamepak.Load(t.Context(), a, names, gamepak.LoadOptions{})
	testkit.Must(t, err)
	for i, name := range names {
		if !bytes.Equal(contents[i], files[name]) {
			t.Fatalf("%s differs", name)
		}
	}
}

func TestLoadFetchesLittleMoreThanThePayloads(t *testing.T) {
	files := manyFiles()
	a, c, _ := servePack(t, files)
	all := slices.Collect(a.Paths())
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for count, maxRequests := range map[int]int64{len(all): 2, 150: 110, 1: 1} {
		before, payload := c.Traffic(), int64(0)
		wantLoad(t, a, files, all[:count])
		for _, name := range all[:count] {
			payload += int64(len(files[name]))
		}
		requests, fetched := c.Traffic().Requests-before.Requests, c.Traffic().Bytes-before.Bytes
		if requests > maxRequests || fetched > payload*12/10 {
			t.Errorf("%d files of %d bytes took %d requests and %d bytes", count, payload, requests, fetched)
		}
	}
}

// scattered returns names in manyFiles that are too far apart to share a request.
func scattered() (names []string) {
	for i := 20; i < 580; i += 20 {
		names = append(names, fmt.Sprintf("%03d", i))
	}
	return names
}

func TestLoadOverlapsItsRequests(t *testing.T) {
	files := manyFiles()
	a, _, server := servePack(t, files)
	var arrived atomic.Int64
	together := make(chan struct{})
	server.Spoil(flakyhttp.Always(func(w http.ResponseWriter, r *http.Request, sound http.Handler) {
		if arrived.Add(1) == 16 {
			close(together)
		}
		select {
		case <-together:
			sound.ServeHTTP(w, r)
		case <-time.After(20 * time.Second):
			http.NotFound(w, r)
		}
	}))
	wantLoad(t, a, files, scattered())
}

func TestLoadOnABadNetwork(t *testing.T) {
	files := manyFiles()
	a, _, server := servePack(t, files)
	server.Spoil(func(n int, _ *http.Request) flakyhttp.Fault {
		return []flakyhttp.Fault{nil, flakyhttp.Cut(0.5), nil, flakyhttp.Drop}[n%4]
	})
	wantLoad(t, a, files, scattered())

	for kind, fault := range map[error]flakyhttp.Fault{
		gamepak.ErrDamaged: flakyhttp.Corrupt, fs.ErrPermission: flakyhttp.Status(http.StatusForbidden, ""),
	} {
		server.Spoil(flakyhttp.Always(fault))
		_, err := gamepak.Load(t.Context(), a, []string{"300"}, gamepak.LoadOptions{})
		if !errors.Is(err, kind) || !strings.HasPrefix(err.Error(), "read 300") {
			t.Errorf("got %v, want %v", err, kind)
		}
	}
	server.Spoil(nil)
	wantLoad(t, a, files, []string{"300"})
}

func TestReadersOfOneRangeShareARequest(t *testing.T) {
	files := manyFiles()
	a, c, server := servePack(t, files)
	server.Spoil(flakyhttp.Always(func(w http.ResponseWriter, r *http.Request, sound http.Handler) {
		time.Sleep(50 * time.Millisecond)
		sound.ServeHTTP(w, r)
	}))
	before := c.Traffic().Requests
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			if content, err := a.ReadFile("300"); err != nil || !bytes.Equal(content, files["300"]) {
				t.Errorf("other content, or %v", err)
			}
		})
	}
	readers.Wait()
	if n := c.Traffic().Requests - before; n != 1 {
		t.Errorf("%d requests", n)
	}
}

func TestCancellingALoadSparesThoseWhoShareItsRequest(t *testing.T) {
	files := manyFiles()
	a, _, server := servePack(t, files)
	ctx, cancel := context.WithCancel(t.Context())
	var reader sync.WaitGroup
	server.Spoil(flakyhttp.Always(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		server.Spoil(nil)
		reader.Go(func() {
			if content, err := a.ReadFile("300"); err != nil || !bytes.Equal(content, files["300"]) {
				t.Errorf("other content, or %v", err)
			}
		})
		time.AfterFunc(50*time.Millisecond, cancel)
		<-r.Context().Done()
	}))
	if _, err := gamepak.Load(ctx, a, []string{"300"}, gamepak.LoadOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	reader.Wait()
}

func TestPartOfALargeFileCostsOnlyItsBlock(t *testing.T) {
	files := testkit.Files{"large": testkit.Text(1, 12<<20)}
	a, c, _ := servePack(t, files)
	entry, _ := a.Entry("large")
	f, err := a.OpenFile("large")
	testkit.Must(t, err)
	defer f.Close()
	const at = 7<<20 + 5000
	before, piece := c.Traffic(), make([]byte, 4096)
	_, err = f.ReadAt(piece, at)
	testkit.Must(t, err)
	if fetched := c.Traffic().Bytes - before.Bytes; !bytes.Equal(piece, files["large"][at:][:len(piece)]) ||
		!entry.Compressed || fetched > entry.StoredSize/8 {
		t.Errorf("other content, or %d of %d bytes fetched", fetched, entry.StoredSize)
	}

	before = c.Traffic()
	wantLoad(t, a, files, []string{"large"})
	if n := c.Traffic().Requests - before.Requests; n != 1 {
		t.Errorf("loading it took %d requests", n)
	}
}
