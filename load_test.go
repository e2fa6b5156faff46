package gamepak_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

// level returns files for several batches, and their names in no order, some of them twice.
func level() (testkit.Files, []string) {
	files, r := smallGame(), rand.New(rand.NewPCG(1, 2))
	for i := range 60 {
		files[fmt.Sprintf("text/%d", i)] = testkit.Text(byte(i), r.IntN(40_000))
		files[fmt.Sprintf("noise/%d", i)] = testkit.Noise(byte(i), r.IntN(40_000))
	}
	files["large"] = testkit.Text(99, 5<<20)
	names := append(slices.Sorted(maps.Keys(files)), "a.txt", "text/7", "empty")
	r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return files, names
}

type loadFunc func(context.Context, fs.FS, []string, gamepak.LoadOptions) ([][]byte, error)

var loaders = map[string]loadFunc{
	"Load": gamepak.Load,
	"LoadEach": func(ctx context.Context, fsys fs.FS, names []string, o gamepak.LoadOptions) ([][]byte, error) {
		contents := make([][]byte, len(names))
		return contents, gamepak.LoadEach(ctx, fsys, names, o, func(i int, content []byte) error {
			if contents[i] != nil {
				return fmt.Errorf("%s was handed over twice", names[i])
			}
			contents[i] = content
			return nil
		})
	},
}

func TestLoadReturnsIndependentContentsInOrder(t *testing.T) {
	files, names := level()
	check := func(t *testing.T, fsys fs.FS, o gamepak.LoadOptions, closeFS func() error) {
		t.Helper()
		var results [][][]byte
		for name, load := range loaders {
			var last gamepak.Progress
			o.Progress = func(p gamepak.Progress) { last = p }
			contents, err := load(t.Context(), fsys, names, o)
			testkit.Must(t, err)
			if last.Stage != gamepak.StageLoad || last.Done != last.Total ||
				last.Total != int64(len(slices.Concat(contents...))) {
				t.Errorf("%s: the last progress was %+v", name, last)
			}
			results = append(results, contents)
		}
		testkit.Must(t, closeFS())
		for _, contents := range results {
			for i, content := range contents {
				if !bytes.Equal(content, files[names[i]]) {
					t.Fatalf("%s differs", names[i])
				}
				clear(content[:cap(content)]) // which must leave all others as they are
			}
		}
	}
	check(t, files.FS(), gamepak.LoadOptions{}, func() error { return nil })
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		path := savePack(t, packOf(t, format, files))
		for backend, o := range map[string]gamepak.LoadOptions{
			"mapped": {}, "positional": {Workers: 1}, "bytes": {Workers: 5, Memory: 100_000}, "reader": {Memory: 1},
		} {
			a, err := backends[backend](path)
			testkit.Must(t, err)
			check(t, a, o, a.Close)
		}
	})
}

func TestLoadNamesTheFileThatFails(t *testing.T) {
	files, names := level()
	pack := packOf(t, gamepak.Fores, files)
	entry, _ := mustOpenBytes(t, pack).Entry("text/9")
	pack[entry.Offset+entry.StoredSize/2]++
	damaged := mustOpenBytes(t, pack)
	limited, err := gamepak.Opener{Limits: gamepak.Limits{ReadSize: 1 << 20}}.OpenBytes(pack)
	testkit.Must(t, err)
	closed := mustOpenBytes(t, pack)
	testkit.Must(t, closed.Close())
	for _, tt := range []struct {
		fsys  fs.FS
		names []string
		path  string
		want  error
	}{
		{damaged, names, "text/9", gamepak.ErrDamaged},
		{damaged, append(names, "typo", "other typo"), "typo", fs.ErrNotExist},
		{damaged, []string{`text\1`, "./text/1"}, `text\1`, fs.ErrNotExist},
		{damaged, []string{"text"}, "text", nil},
		{limited, names, "large", gamepak.ErrLimit},
		{closed, []string{"a.txt"}, "a.txt", fs.ErrClosed},
		{files.FS(), []string{"a.txt", "typo"}, "typo", fs.ErrNotExist},
		{files.FS(), []string{"text"}, "text", nil},
	} {
		for name, load := range loaders {
			_, err := load(t.Context(), tt.fsys, tt.names, gamepak.LoadOptions{})
			if named, ok := errors.AsType[*fs.PathError](err); !ok || named.Path != tt.path ||
				tt.want != nil && !errors.Is(err, tt.want) {
				t.Errorf("%s: got %v, want %v for %s", name, err, tt.want, tt.path)
			}
		}
	}
}

func TestLoadOfNothing(t *testing.T) {
	for name, load := range loaders {
		if got, err := load(t.Context(), smallGame().FS(), nil, gamepak.LoadOptions{}); len(got) != 0 || err != nil {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestLoadStops(t *testing.T) {
	files, names := level()
	a := mustOpenBytes(t, packOf(t, gamepak.RPAK, files))
	for name, load := range loaders {
		ctx, cancel := context.WithCancel(t.Context())
		var last gamepak.Progress
		_, err := load(ctx, a, names, gamepak.LoadOptions{Workers: 1, Progress: func(p gamepak.Progress) {
			last = p
			cancel()
		}})
		if !errors.Is(err, context.Canceled) || last.Done == last.Total {
			t.Errorf("%s: %v after %+v", name, err, last)
		}
	}
	enough, calls := errors.New("enough"), 0
	err := gamepak.LoadEach(t.Context(), a, names, gamepak.LoadOptions{Memory: 1}, func(int, []byte) error {
		calls++
		return enough
	})
	if !errors.Is(err, enough) || calls != 1 {
		t.Errorf("%v after %d calls", err, calls)
	}
}

// gatedFS counts the files whose reading has begun, and holds each until gate is closed.
type gatedFS struct {
	fs.StatFS
	gate  chan struct{}
	begun atomic.Int64
}

func (g *gatedFS) ReadFile(name string) ([]byte, error) {
	g.begun.Add(1)
	<-g.gate
	return fs.ReadFile(g.StatFS, name)
}

func TestLoadEachKeepsToItsWorkersAndMemory(t *testing.T) {
	const size, workers, fit = 10_000, 3, 5
	files := testkit.Files{}
	for i := range 40 {
		files[fmt.Sprint(i)] = testkit.Noise(byte(i), size)
	}
	synctest.Test(t, func(t *testing.T) {
		fsys := &gatedFS{StatFS: files.FS(), gate: make(chan struct{})}
		go func() {
			synctest.Wait()
			if n := fsys.begun.Load(); n != workers {
				t.Errorf("%d files are read at a time", n)
			}
			close(fsys.gate)
		}()
		used, o := 0, gamepak.LoadOptions{Workers: workers, Memory: fit * size}
		names := slices.Collect(maps.Keys(files))
		testkit.Must(t, gamepak.LoadEach(t.Context(), fsys, names, o, func(int, []byte) error {
			synctest.Wait()
			if n := int(fsys.begun.Load()); n != min(used+fit, len(files)) {
				t.Errorf("%d files were read when %d had been used", n, used)
			}
			used++
			return nil
		}))
	})
}

func TestViewLendsCheckedContent(t *testing.T) {
	files := smallGame()
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		pack := packOf(t, format, files)
		a, own := mustOpenBytes(t, pack), errors.New("the caller's")
		for name, want := range files {
			entry, _ := a.Entry(name)
			err := a.View(name, func(content []byte) error {
				if !bytes.Equal(content, want) {
					t.Errorf("%s differs", name)
				} else if !entry.Compressed && len(want) > 0 && &content[0] != &pack[entry.Offset] {
					t.Errorf("%s was copied", name)
				}
				return own
			})
			if !errors.Is(err, own) {
				t.Errorf("%s: %v", name, err)
			}
		}
		unused := func([]byte) error { return own }
		wantError(t, a.View("typo", unused), fs.ErrNotExist, "typo")
		entry, _ := a.Entry("a-b/noise.png")
		pack[entry.Offset]++
		wantError(t, a.View(entry.Path, unused), gamepak.ErrDamaged, entry.Path)
	})
}

func TestViewTellsAWriteFromDamage(t *testing.T) {
	const name = "noise"
	path := savePack(t, packOf(t, gamepak.RPAK, testkit.Files{name: testkit.Noise(1, 200_000)}))
	a, err := gamepak.Open(path)
	testkit.Must(t, err)
	defer a.Close()
	err = a.View(name, func(content []byte) error {
		content[0]++
		return nil
	})
	if wantError(t, err, nil, "written to"); errors.Is(err, gamepak.ErrDamaged) {
		t.Error(err)
	}
	err = a.View(name, func(content []byte) error {
		if os.Truncate(path, 0) != nil {
			t.Skip("this system does not shorten a mapped file")
		}
		return fmt.Errorf("read %d", content[len(content)-1])
	})
	wantError(t, err, gamepak.ErrDamaged, name)
}
