package release_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/remote"
	"github.com/gamepak/gamepak/update"
)

var must = testkit.Must

func edition(n byte) testkit.Files {
	return testkit.Files{"art.bin": testkit.Noise(1, 100_000), "scene.json": append(testkit.Text(2, 20_000), n)}
}

func packOf(t testing.TB, name string, content testkit.Files, level int) string {
	t.Helper()
	format, err := gamepak.FormatFor(name)
	must(t, err)
	w, path := gamepak.NewWriter(format, gamepak.WriteOptions{Level: level}), filepath.Join(t.TempDir(), name)
	must(t, w.AddFS(content.FS()))
	_, err = w.WriteFile(t.Context(), path)
	must(t, err)
	return path
}

type publisher struct {
	*release.Store
	release.Options
	dest   string
	public minisign.PublicKey
}

func newPublisher(t testing.TB, dest string, o release.StoreOptions) *publisher {
	p := &publisher{dest: dest}
	var err error
	p.public, p.Key, err = minisign.GenerateKey(nil)
	must(t, err)
	p.Store, err = release.Open(dest, o)
	must(t, err)
	return p
}

func inFolder(t testing.TB) *publisher { return newPublisher(t, t.TempDir(), release.StoreOptions{}) }

func (p *publisher) try(paths ...string) (release.Result, error) {
	return p.Publish(context.Background(), release.Change{Packs: paths}, p.Options)
}

func (p *publisher) publish(t testing.TB, paths ...string) release.Result {
	t.Helper()
	result, err := p.try(paths...)
	must(t, err)
	return result
}

func (p *publisher) files(t *testing.T) map[string]string { return testkit.Hashes(t, os.DirFS(p.dest)) }

func (p *publisher) serve(t *testing.T) string {
	server := httptest.NewServer(release.Handler(p.dest))
	t.Cleanup(server.Close)
	return server.URL
}

// play updates dir, and checks that its pack then has the content.
func (p *publisher) play(t *testing.T, url, dir, name string, want testkit.Files) update.Result {
	t.Helper()
	result, err := update.Run(t.Context(), url, dir, update.Options{
		Keys: []minisign.PublicKey{p.public}, Channel: p.Channel, Client: &remote.Client{Attempts: 1},
	})
	must(t, err)
	a, err := gamepak.Open(filepath.Join(dir, name))
	must(t, err)
	defer a.Close()
	if !maps.Equal(testkit.Hashes(t, a), testkit.Hashes(t, want.FS())) {
		t.Fatalf("%s does not hold release %d", name, result.Release.Sequence)
	}
	return result
}

func TestUnchangedContentIsNotUploadedAgain(t *testing.T) {
	p := inFolder(t)
	p.publish(t, packOf(t, "a.fores", edition(1), 0), packOf(t, "b.rpak", edition(2), 0))
	r := p.publish(t, packOf(t, "a.fores", edition(1), 1))
	if !r.Unchanged || r.Sequence != 1 || len(r.Packs) != 2 || r.Uploaded > 0 {
		t.Errorf("got %+v", r)
	}
	for name, sum := range p.files(t) {
		if base, ok := strings.CutPrefix(name, "objects/"); ok && base != sum+".bin" {
			t.Errorf("%s is not named by its hash", name)
		}
	}
}

func TestAPairIsFlattened(t *testing.T) {
	p, base, dir := inFolder(t), packOf(t, "a.fores", edition(1), 0), t.TempDir()
	_, err := patch.Apply(t.Context(), gamepak.PairOf(base), edition(2).FS(), patch.Options{})
	must(t, err)
	temp := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, temp)
	}
	var copied atomic.Bool
	p.Progress = func(gamepak.Progress) {
		files, _ := filepath.Glob(filepath.Join(temp, "*", "*"))
		for _, name := range files {
			if info, err := os.Stat(name); err == nil && info.Size() >= int64(len(edition(2)["art.bin"])) {
				copied.Store(true)
			}
		}
	}
	if p.publish(t, base); copied.Load() {
		t.Error("the pack was copied to the temporary folder")
	}
	p.play(t, p.serve(t), dir, "a.fores", edition(2))
	if !maps.Equal(testkit.Strict(t, filepath.Join(dir, "a.fores")), testkit.Hashes(t, edition(2).FS())) {
		t.Error("the independent reader sees other files")
	}
}

func TestBytesThatNoFileNeedsAreNotPublished(t *testing.T) {
	for _, name := range []string{"a.rpak", "a.rayzr"} {
		first, dir, secret := inFolder(t), t.TempDir(), testkit.Noise(7, 2000)
		url, withSecret := first.serve(t), edition(1)
		withSecret["unannounced.bin"] = secret
		for _, content := range []testkit.Files{withSecret, edition(1)} {
			first.publish(t, packOf(t, name, content, 0))
			first.play(t, url, dir, name, content)
		}
		holdsSecret := func(dir string) bool {
			b, err := os.ReadFile(filepath.Join(dir, name))
			must(t, err)
			return bytes.Contains(b, secret)
		}
		second, fresh := inFolder(t), t.TempDir()
		second.publish(t, filepath.Join(dir, name))
		second.play(t, second.serve(t), fresh, name, edition(1))
		if !holdsSecret(dir) || holdsSecret(fresh) {
			t.Errorf("%s: the removed file should be in the pack that was updated in place, and only there", name)
		}
	}
}

func TestARefusedOrDryPublishChangesNothing(t *testing.T) {
	p := inFolder(t)
	p.publish(t, packOf(t, "a.fores", edition(1), 0))
	before, next := p.files(t), packOf(t, "a.fores", edition(2), 0)
	good, err := os.ReadFile(next)
	must(t, err)
	bad := slices.Clone(good)
	bad[500]++
	dir := testkit.Files{"damaged.fores": bad, "liar.rpak": good, "a.patch.fores": good, "A.fores": good}.Folder(t)
	for _, tt := range []struct {
		change release.Change
		edit   func(*release.Options)
		want   string
	}{
		{change: release.Change{Packs: []string{next, dir + "/damaged.fores"}}, want: "damaged"},
		{change: release.Change{Packs: []string{dir + "/liar.rpak"}}, want: "in the fores format"},
		{change: release.Change{Packs: []string{dir + "/a.patch.fores"}}, want: "name its base"},
		{change: release.Change{Packs: []string{dir + "/A.fores"}}, want: "differ only by case"},
		{change: release.Change{Packs: []string{next, next}}, want: "named twice"},
		{change: release.Change{Drop: []string{"typo.fores"}}, want: "no such pack"},
		{edit: func(o *release.Options) { o.Channel = "../x" }, want: "channel name"},
		{edit: func(o *release.Options) { o.Product = "other" }, want: "would refuse"},
		{edit: func(o *release.Options) { o.Key = inFolder(t).Key }, want: "trusted key"},
		{edit: func(o *release.Options) { o.Key = minisign.PrivateKey{} }, want: "needs a key"},
		{edit: func(o *release.Options) { o.MaxDownload = 500 }, want: "budget"},
		{edit: func(o *release.Options) { o.DryRun, o.MaxDownload = true, 5000 }, want: "<nil>"},
	} {
		o := p.Options
		if tt.edit != nil {
			tt.edit(&o)
			tt.change.Packs = []string{next}
		}
		if _, err := p.Publish(
			t.Context(),
			tt.change,
			o,
		); !strings.Contains(fmt.Sprint(err), tt.want) ||
			!maps.Equal(before, p.files(t)) {
			t.Errorf("got %v, want %q and no change", err, tt.want)
		}
	}
}

// race lets a rival publish while p is at work, on a new channel and then on an old one.
func race(t *testing.T, p *publisher) {
	p.Empty = true
	for n := range byte(2) {
		o, theirs := p.Options, packOf(t, "theirs.rpak", edition(n), 0)
		var once sync.Once
		var rivalErr error
		o.Progress = func(gamepak.Progress) { once.Do(func() { _, rivalErr = p.try(theirs) }) }
		_, err := p.Publish(t.Context(), release.Change{Packs: []string{packOf(t, "ours.rpak", edition(9), 0)}}, o)
		must(t, rivalErr)
		releases, listErr := p.List(t.Context(), p.Channel)
		must(t, listErr)
		if !errors.Is(err, release.ErrConflict) || len(releases) != int(n)+1 ||
			releases[0].Packs[0].Name != "theirs.rpak" {
			t.Errorf("got %v and %+v", err, releases)
		}
	}
}

func TestTheSecondOfTwoPublishersIsTold(t *testing.T) { race(t, inFolder(t)) }

func TestPromoteAndRollbackCopyNoPayload(t *testing.T) {
	p := inFolder(t)
	p.publish(t, packOf(t, "a.fores", edition(1), 0))
	p.Channel, p.Label = "beta", "1.1"
	beta := p.publish(t, packOf(t, "a.fores", edition(2), 0))
	p.Channel, p.Label = "", ""
	promoted, err := p.Promote(t.Context(), "beta", p.Options)
	if err != nil || promoted.Sequence != 2 || promoted.Label != "1.1" || !slices.Equal(promoted.Packs, beta.Packs) ||
		promoted.Uploaded > 600 {
		t.Errorf("promote: %+v, %v", promoted, err)
	}
	back, err := p.Rollback(t.Context(), 1, p.Options)
	if err != nil || back.Sequence != 3 || back.Uploaded > 2000 || back.Downloads[0].Bytes > 2000 {
		t.Errorf("rollback: %+v, %v", back, err)
	}
	if _, err := p.Rollback(t.Context(), 3, p.Options); err == nil {
		t.Error("it rolled back to the latest release")
	}
	if _, err := p.Promote(t.Context(), "nightly", p.Options); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("promoting nothing: %v", err)
	}
	if _, err := p.Promote(t.Context(), "beta", p.on("stabel").Options); !errors.Is(err, release.ErrNoChannel) {
		t.Errorf("promoting to a mistyped channel: %v", err)
	}
}

func TestPruneKeepsWhatAnyChannelNeeds(t *testing.T) {
	p := inFolder(t)
	for n := range byte(4) {
		if p.publish(t, packOf(t, "a.fores", edition(n), 0)); n == 0 {
			_, err := p.Promote(t.Context(), "stable", release.Options{Key: p.Key, Channel: "lts", Create: true})
			must(t, err)
		}
	}
	uploading, abandoned := "objects/"+strings.Repeat("a", 64), "objects/"+strings.Repeat("b", 64)
	for name, age := range map[string]time.Duration{
		uploading: 0, abandoned: 48 * time.Hour, "objects/README": 48 * time.Hour,
	} {
		path := filepath.Join(p.dest, name)
		must(t, errors.Join(os.WriteFile(path, nil, 0o666), os.Chtimes(path, time.Time{}, time.Now().Add(-age))))
	}
	before := len(p.files(t))
	dry, err := p.Prune(t.Context(), release.PruneOptions{Keep: 2, DryRun: true})
	must(t, err)
	pruned, err := p.Prune(t.Context(), release.PruneOptions{Keep: 2})
	must(t, err)
	after := p.files(t)
	if pruned != dry || pruned.Releases != 2 || pruned.Bytes < 100_000 || pruned.Bytes > 150_000 ||
		len(after) != before-pruned.Objects ||
		after[uploading] == "" || after["objects/README"] == "" ||
		after[abandoned] != "" {
		t.Errorf("pruned %+v, leaving %v", pruned, slices.Sorted(maps.Keys(after)))
	}
	if releases, err := p.List(t.Context(), ""); err != nil || len(releases) != 3 {
		t.Errorf("left %+v, %v", releases, err)
	}
	_, err = p.Rollback(t.Context(), 0, p.Options)
	must(t, err)
	p.play(t, p.serve(t), t.TempDir(), "a.fores", edition(2))
	p.Channel = "lts"
	p.play(t, p.serve(t), t.TempDir(), "a.fores", edition(0))
}

func TestPublishingAgainMendsAStore(t *testing.T) {
	for name, spoil := range map[string]func(path string) error{
		"lost": os.Remove,
		"cut":  func(path string) error { return os.Truncate(path, 10) },
		"changed": func(path string) error {
			b, err := os.ReadFile(path)
			b[len(b)-500]++
			return errors.Join(err, os.WriteFile(path, b, 0o666))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, pack := inFolder(t), packOf(t, "a.fores", edition(1), 0)
			object := filepath.Join(
				p.dest,
				"objects",
				testkit.Hashes(t, os.DirFS(filepath.Dir(pack)))["a.fores"]+".bin",
			)
			p.publish(t, pack)
			must(t, spoil(object))
			p.publish(t, pack)
			p.play(t, p.serve(t), t.TempDir(), "a.fores", edition(1))

			must(t, spoil(object))
			if r := p.publish(
				t,
				packOf(t, "a.fores", edition(2), 0),
			); len(r.Warnings) != 1 ||
				r.Downloads[0].Bytes < 2500 {
				t.Errorf("with a bad base: %+v", r)
			}
		})
	}
}

func TestHandlerServesOnlyTheStore(t *testing.T) {
	p := inFolder(t)
	p.publish(t, packOf(t, "a.fores", edition(1), 0))
	must(t, os.WriteFile(filepath.Join(p.dest, "release.key"), []byte("secret"), 0o600))
	want := map[string]string{
		"release.key":             "",
		"":                        "",
		"objects/":                "",
		"channels/../release.key": "",
		"channels/stable":         "no-cache",
	}
	for name := range p.files(t) {
		if strings.HasPrefix(name, "objects/") {
			want[name] = "immutable"
		}
	}
	for name, caching := range want {
		w := httptest.NewRecorder()
		release.Handler(p.dest).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/"+name, nil))
		if (w.Code == http.StatusOK) != (caching != "") || !strings.Contains(w.Header().Get("Cache-Control"), caching) {
			t.Errorf("/%s: %d, %v", name, w.Code, w.Header())
		}
	}
}
