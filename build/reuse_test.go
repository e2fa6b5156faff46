package build_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/build"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
)

// After any edits, to files or to settings, a pack is what the writer makes of the folder from nothing.
func TestReuseGivesTheBytesOfACleanBuild(t *testing.T) {
	// Few names and contents, so that duplicates are frequent, under names that are stored and names that are not.
	names := []string{"a.png", "b.txt", "c.ogg", "d.txt", "e.wav", "f/g.txt", "f/h.zip"}
	contents := [][]byte{nil, testkit.Text(1, 9000), testkit.Text(2, 9000), testkit.Noise(3, 9000),
		testkit.Text(4, 700)}
	for _, format := range []gamepak.Format{gamepak.RPAK, gamepak.Rayzr, gamepak.Fores} {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			p, random := newProject(t, "", "assets/keep.wav", "assets/keep.txt"), rand.New(rand.NewPCG(1, 2))
			level, store, reused := 1, "*.wav", 0
			for step := range 80 {
				switch name := "assets/" + names[random.IntN(len(names))]; random.IntN(12) {
				case 0:
					level = 1 + random.IntN(9)
				case 1:
					store = []string{"*.wav", "*.txt"}[random.IntN(2)]
				case 2, 3, 4:
					_ = os.Remove(p.path(name))
				default:
					p.write(name, contents[random.IntN(len(contents))])
				}
				if step == 76 { // large files take another path through the writer
					p.write("assets/large.txt", testkit.Text(5, 5<<20))
					p.write("assets/large.bin", testkit.Noise(6, 5<<20))
					level = 1
				}
				p.write("gamepak.toml", fmt.Appendf(nil, "%slevel = %d\nstore = %q\npack = [{name = 'c.%s'}]",
					header, level, store, format))
				reused += p.build().Packs[0].Reused

				folder, err := gamepak.ScanFolder(t.Context(), p.path("assets"), gamepak.FolderOptions{})
				testkit.Must(t, err)
				w := gamepak.NewWriter(format, gamepak.WriteOptions{Level: level, Store: []string{store}})
				testkit.Must(t, w.AddFS(folder))
				clean, err := w.Bytes(t.Context())
				testkit.Must(t, err)
				if !bytes.Equal(p.read("dist/c."+string(format)), clean) {
					t.Fatalf("step %d differs from a clean build", step)
				}
			}
			if reused == 0 {
				t.Error("nothing was ever reused")
			}
		})
	}
}

// An rpak stores a .png as it is and compresses a .txt, and duplicates share the payload of the first.
func TestADuplicateIsEncodedAnewWhenTheFirstGoes(t *testing.T) {
	const file = header + "pack = [{name = 'c.rpak'}]"
	for first, second := range map[string]string{"assets/a.png": "assets/b.txt", "assets/a.txt": "assets/b.png"} {
		p, clean := newProject(t, file), newProject(t, file)
		p.write(first, testkit.Text(1, 9000))
		p.write(second, testkit.Text(1, 9000))
		clean.write(second, testkit.Text(1, 9000))
		p.build()
		testkit.Must(t, os.Remove(p.path(first)))
		if got, want := p.build().Packs[0].PackSize, clean.build().Packs[0].PackSize; got != want {
			t.Errorf("without %s the pack has %d bytes, and a clean one %d", first, got, want)
		}
	}
}

func TestAnOldPackThatHasDecayedIsNotCopiedFrom(t *testing.T) {
	p := newProject(t, header+"pack = [{name = 'c.rayzr'}]", "assets/a")
	p.settle("assets/a")
	p.build()
	p.write("dist/c.rayzr", bytes.Replace(p.read("dist/c.rayzr"), []byte("assets/"), []byte("ASSETS/"), 1))
	testkit.Must(t, build.Restamp(p.path("gamepak.toml")))
	p.write("assets/b", nil)
	p.build()
	if got := p.contents("dist/c.rayzr")["a"]; got != "assets/a" {
		t.Errorf("the file holds %q", got)
	}
}

// settle waits until a build can rely on the stamp of a file.
func (p project) settle(name string) {
	info, err := os.Stat(p.path(name))
	testkit.Must(p, err)
	for !fileio.StampOf(info).Settled(time.Now()) {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	for _, settled := range []bool{false, true} {
		if settled && runtime.GOOS == "windows" {
			continue // it has no change time
		}
		p := newProject(t, twoPacks, "assets/music/a", "assets/b")
		if settled {
			p.settle("assets/b")
		} else { // the clock stays in this tick for the whole test
			testkit.Must(t, os.Chtimes(p.path("assets/b"), time.Time{}, time.Now().Add(time.Hour)))
		}
		before, err := os.Stat(p.path("assets/b"))
		testkit.Must(t, err)
		p.build()
		p.write("assets/b", []byte("ASSETS/B"))
		testkit.Must(t, os.Chtimes(p.path("assets/b"), time.Time{}, before.ModTime()))
		got, content := written(p.build()), p.contents("dist/c.fores")["b"]
		if !slices.Equal(got, []string{"c.fores"}) || content != "ASSETS/B" {
			t.Errorf("settled %v: the build wrote %v, with %q", settled, got, content)
		}
	}
}

func TestAnUnchangedPackIsLeftUntouched(t *testing.T) {
	p := newProject(t, twoPacks, "assets/music/a", "assets/b")
	p.build()
	before, err := os.Stat(p.path("dist/m.rpak"))
	testkit.Must(t, err)
	for name, change := range map[string]func(){
		"the same content saved": func() { p.write("assets/music/a", []byte("assets/music/a")) },
		"no state":               func() { testkit.Must(t, os.RemoveAll(p.path(".gamepak"))) },
		"a damaged state":        func() { p.write(".gamepak/gamepak.toml.state", []byte("\x05junk")) },
	} {
		change()
		got := written(p.build())
		after, err := os.Stat(p.path("dist/m.rpak"))
		if got != nil || err != nil || fileio.StampOf(after) != fileio.StampOf(before) {
			t.Errorf("with %s, the build wrote %v (%v)", name, got, err)
		}
	}
}

func TestAPackThatWasTamperedWithIsBuiltAgain(t *testing.T) {
	p := newProject(t, twoPacks, "assets/music/a", "assets/b")
	p.build()
	clean := testkit.Hashes(t, os.DirFS(p.path("dist")))
	p.settle("dist/m.rpak")
	p.write("dist/m.rpak", bytes.Replace(p.read("dist/m.rpak"), []byte("assets/"), []byte("ASSETS/"), 1))
	_, err := patch.Apply(t.Context(), gamepak.PairOf(p.path("dist/c.fores")),
		testkit.Files{"b": []byte("patched")}.FS(), patch.Options{})
	testkit.Must(t, err)
	p.build()
	if got := testkit.Hashes(t, os.DirFS(p.path("dist"))); !maps.Equal(got, clean) {
		t.Errorf("the output is %v, want %v", got, clean)
	}
}

func TestPayloadsAreKeptOnlyFromThisVersion(t *testing.T) {
	p := newProject(t, header+"pack = [{name = 'c.rpak'}]")
	p.write("assets/a", testkit.Text(1, 9000))
	p.build()
	p.write("dist/c.rpak", p.read("dist/c.rpak")) // as if restored from a cache
	p.write("assets/b", nil)
	if reused := p.build().Packs[0].Reused; reused != 1 {
		t.Errorf("this version reused %d payloads", reused)
	}
	defer build.SetEncoderVersion("another")()
	p.write("assets/c", nil)
	if reused := p.build().Packs[0].Reused; reused != 0 {
		t.Errorf("another version reused %d payloads", reused)
	}
}
