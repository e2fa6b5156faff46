package update_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"testing"
	"time"

	"aead.dev/minisign"
	"github.com/google/go-cmp/cmp"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/remote"
	"github.com/gamepak/gamepak/update"
)

type files = testkit.Files

// packs is a release: each pack's files, by its name.
type packs map[string]files

var must = testkit.Must

func eachFormat(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range []string{"game.fores", "game.rpak", "game.rayzr"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

// edition returns a small game. From one to the next a text is edited, a file
// is renamed, one is replaced by a new one, and the rest stays.
func edition(n byte) files {
	digit := string('0' + n)
	return files{
		"art/big.bin":             testkit.Noise(1, 100_000),
		"art/moved" + digit:       testkit.Noise(2, 20_000),
		"empty":                   {},
		"levels/new" + digit:      testkit.Noise(10+n, 1000),
		"levels/new-copy" + digit: testkit.Noise(10+n, 1000),
		"scenes/main.json":        append(testkit.Text(3, 30_000), digit...),
	}
}

// A site is a publisher, and a host that serves its folder.
type site struct {
	*flakyhttp.Server
	dir     string
	store   *release.Store
	public  minisign.PublicKey
	options release.Options
}

func newSite(t testing.TB) *site {
	s := &site{dir: t.TempDir()}
	var err error
	s.public, s.options.Key, err = minisign.GenerateKey(nil)
	must(t, err)
	s.store, err = release.Open(s.dir, release.StoreOptions{})
	must(t, err)
	s.Server = flakyhttp.Start(t, release.Handler(s.dir))
	return s
}

func writePack(t testing.TB, fsys disk.FS, path string, content fs.FS, level int) {
	t.Helper()
	format, err := gamepak.FormatFor(path)
	must(t, err)
	w := gamepak.NewWriter(format, gamepak.WriteOptions{Disk: fsys, Level: level})
	must(t, errors.Join(w.AddFS(content), disk.MkdirAll(fsys, filepath.Dir(path))))
	_, err = w.WriteFile(context.Background(), path)
	must(t, err)
}

func (s *site) publish(t testing.TB, changed packs, drop ...string) release.Result {
	t.Helper()
	change, dir := release.Change{Drop: drop}, t.TempDir()
	for name, content := range changed {
		change.Packs = append(change.Packs, filepath.Join(dir, name))
		writePack(t, disk.OS, filepath.Join(dir, name), content.FS(), 0)
	}
	result, err := s.store.Publish(context.Background(), change, s.options)
	must(t, err)
	return result
}

// A player has a game folder, in memory unless the test changes that.
type player struct {
	update.Options
	url, dir string
}

func (s *site) newPlayer() *player {
	return &player{url: s.URL, dir: "game", Options: update.Options{
		Keys: []minisign.PublicKey{s.public}, Disk: disk.NewMemory(),
		Client: &remote.Client{Pause: time.Millisecond, Attempts: 3},
	}}
}

func (s *site) newPlayerOnDisk(t testing.TB) *player {
	p := s.newPlayer()
	p.dir, p.Disk = t.TempDir(), disk.OS
	return p
}

// on returns the same player on another disk.
func (p player) on(fsys disk.FS) *player {
	p.Disk = fsys
	return &p
}

func (p *player) path(name string) string { return filepath.Join(p.dir, name) }

func (p *player) try() (update.Result, error) {
	return update.Run(context.Background(), p.url, p.dir, p.Options)
}

// update runs an update that must end with exactly the given release.
func (p *player) update(t testing.TB, want packs) update.Result {
	t.Helper()
	result, err := p.try()
	must(t, err)
	for name, content := range want {
		if diff := cmp.Diff(testkit.Hashes(t, content.FS()), p.hashes(t, name)); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", name, diff)
		}
	}
	installed, err := update.Installed(context.Background(), p.dir, p.Options)
	if err != nil || installed.Sequence != result.Release.Sequence || len(installed.Packs) != len(want) {
		t.Fatalf("installed: %+v, %v", installed, err)
	}
	if p.size(".gamepak/staging") >= 0 {
		t.Fatal("the staging folder is left")
	}
	return result
}

// hashes verifies a pack as the game would find it. It returns nil if there is none.
func (p *player) hashes(t testing.TB, name string) map[string]string {
	t.Helper()
	pair := gamepak.PairOf(p.path(name))
	if p.BaseDir != "" && p.size(name) < 0 {
		pair.Base = filepath.Join(p.BaseDir, name)
	}
	a, err := gamepak.Opener{Disk: p.Disk}.OpenPair(pair)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	must(t, err)
	defer a.Close()
	must(t, a.Verify(context.Background(), gamepak.VerifyOptions{}))
	return testkit.Hashes(t, a)
}

// holds reports whether a pack has exactly the content. nil stands for no pack.
func (p *player) holds(t testing.TB, name string, content files) bool {
	return maps.Equal(p.hashes(t, name), testkit.Hashes(t, content.FS()))
}

func (p *player) size(name string) int64 {
	info, err := p.Disk.Stat(p.path(name))
	if err != nil {
		return -1
	}
	return info.Size()
}

// flip damages one byte of a file.
func flip(t testing.TB, fsys disk.FS, path string, at int64) {
	t.Helper()
	f, err := fsys.Edit(path)
	must(t, err)
	b := make([]byte, 1)
	_, readErr := f.ReadAt(b, at)
	_, writeErr := f.WriteAt([]byte{^b[0]}, at)
	must(t, errors.Join(readErr, writeErr, f.Close()))
}

// damage flips a byte within a file of a pack.
func (p *player) damage(t testing.TB, name, path string) {
	t.Helper()
	a, err := gamepak.Opener{Disk: p.Disk}.Open(p.path(name))
	must(t, err)
	e, _ := a.Entry(path)
	if e.InPatch {
		name = gamepak.PairOf(name).Patch
	}
	must(t, a.Close())
	flip(t, p.Disk, p.path(name), e.Offset+e.StoredSize/2)
}

func wantCost(t testing.TB, r update.Result, method update.Method, most int64) {
	t.Helper()
	if len(r.Changes) == 0 || r.Changes[0].Method != method || r.Traffic.Bytes > most {
		t.Errorf("got %+v for %+v, want %s for at most %d bytes", r.Changes, r.Traffic, method, most)
	}
}
