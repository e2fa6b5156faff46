package gamepak_test

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/format/appended"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
)

var gameFiles = testkit.Files{"scene.json": testkit.Text(1, 5000), "a/noise.bin": testkit.Noise(1, 300)}

func gameWriter(t testing.TB, format gamepak.Format, o gamepak.WriteOptions) *gamepak.Writer {
	t.Helper()
	w := gamepak.NewWriter(format, o)
	testkit.Must(t, w.AddFS(gameFiles.FS()))
	return w
}

// appendGame returns host with gameFiles appended.
func appendGame(t testing.TB, format gamepak.Format, host []byte) ([]byte, error) {
	t.Helper()
	memory := disk.NewMemory()
	testkit.Must(t, disk.WriteFile(memory, "host", host, 0o777))
	return gameWriter(t, format, gamepak.WriteOptions{AppendTo: "host", Disk: memory}).Bytes(t.Context())
}

func singleFile(style appended.Style, program, pack, font []byte) []byte {
	layout := appended.Layout{Style: style, Program: int64(len(program)), Pack: int64(len(pack)),
		Font: int64(len(font))}
	return slices.Concat(program, pack, font, layout.Footer())
}

func TestAppendedPackOpensEveryWay(t *testing.T) {
	want := testkit.Hashes(t, gameFiles.FS())
	for _, format := range []gamepak.Format{gamepak.RPAK, gamepak.Rayzr} {
		t.Run(string(format), func(t *testing.T) {
			t.Chdir(testkit.Files{"host": testkit.Noise(2, 1<<20+7)}.Folder(t))
			summary, err := gameWriter(t, format, gamepak.WriteOptions{AppendTo: "host"}).WriteFile(t.Context(), "game")
			testkit.Must(t, err)
			info, err := os.Stat("game")
			testkit.Must(t, err)
			if info.Size() != summary.HostSize+summary.PackSize || info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
				t.Errorf("wrote %v, %d bytes, for %+v", info.Mode(), info.Size(), summary)
			}
			b, err := os.ReadFile("game")
			testkit.Must(t, err)
			check := func(pack *gamepak.Archive, err error) {
				t.Helper()
				testkit.Must(t, err)
				defer pack.Close()
				testkit.Must(t, pack.Verify(t.Context(), gamepak.VerifyOptions{}))
				if host := pack.Info().Host; *host != (gamepak.Host{Size: 1<<20 + 7}) ||
					!maps.Equal(testkit.Hashes(t, pack), want) {
					t.Errorf("host %+v, files %v", host, slices.Collect(pack.Paths()))
				}
			}
			check(gamepak.Open("game"))
			check(gamepak.OpenBytes(b))
			check(gamepak.OpenReaderAt(bytes.NewReader(b), int64(len(b))))
			if got := testkit.Strict(t, "game"); !maps.Equal(got, want) {
				t.Errorf("the strict reader finds %v", got)
			}
		})
	}
}

func TestAppendingAgainReplacesThePackAndKeepsTheFont(t *testing.T) {
	program, font := []byte("program"), []byte("font")
	rpak, rayzr := packOf(t, gamepak.RPAK, gameFiles), packOf(t, gamepak.Rayzr, gameFiles)
	longer := func(pack []byte) []byte { return slices.Concat(pack, make([]byte, 999)) }
	oldRpak, oldRayzr := singleFile(appended.RPAK, program, longer(rpak), nil),
		singleFile(appended.Rayzr, program, longer(rayzr), font)
	for i, c := range []struct {
		format     gamepak.Format
		host, want []byte
	}{
		{gamepak.RPAK, oldRpak, singleFile(appended.RPAK, program, rpak, nil)},
		{gamepak.RPAK, oldRayzr, singleFile(appended.RPAK, program, rpak, nil)},
		{gamepak.Rayzr, oldRpak, singleFile(appended.Rayzr, program, rayzr, nil)},
		{gamepak.Rayzr, oldRayzr, singleFile(appended.Rayzr, program, rayzr, font)},
	} {
		if got, err := appendGame(t, c.format, c.host); err != nil || !bytes.Equal(got, c.want) {
			t.Errorf("case %d: got %d bytes, %v; want %d", i, len(got), err, len(c.want))
		}
	}
}

func TestAppendRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		format gamepak.Format
		host   []byte
	}{
		"no single-file form": {gamepak.Fores, []byte("program")},
		"is empty":            {gamepak.RPAK, nil},
		"it is a pack":        {gamepak.RPAK, packOf(t, gamepak.RPAK, gameFiles)},
		"no pack of its kind": {gamepak.RPAK, singleFile(appended.RPAK, []byte("program"), make([]byte, 40), nil)},
	} {
		if _, err := appendGame(t, c.format, c.host); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFailedAppendLeavesTheHost(t *testing.T) {
	host := []byte("program")
	finished, err := appendGame(t, gamepak.RPAK, host)
	testkit.Must(t, err)
	start := crashdisk.New()
	testkit.Must(t, disk.WriteFile(start, "game", host, 0o777))
	crashdisk.EveryFault(t, start, func(d *crashdisk.Disk) error {
		_, err := gameWriter(t, gamepak.RPAK, gamepak.WriteOptions{AppendTo: "game", Disk: d}).WriteFile(t.Context(),
			"game")
		return err
	}, func(t *testing.T, after *crashdisk.Disk, done bool) {
		got, err := disk.ReadFile(after, "game")
		if !bytes.Equal(got, finished) && (done || !bytes.Equal(got, host)) {
			t.Errorf("the program is %d bytes, %v", len(got), err)
		}
	})
}

func TestNoAppendedPackIsNotDamage(t *testing.T) {
	program, err := os.Executable()
	testkit.Must(t, err)
	if _, err := gamepak.OpenSelf(); !errors.Is(err, gamepak.ErrNotPack) ||
		!strings.Contains(err.Error(), filepath.Base(program)) {
		t.Errorf("OpenSelf: got %v", err)
	}
	rpak := packOf(t, gamepak.RPAK, gameFiles)
	for name, b := range map[string][]byte{
		"front cut off":    singleFile(appended.RPAK, []byte("program"), rpak, nil)[20:],
		"header wiped":     singleFile(appended.RPAK, []byte("program"), rpak[1:], nil),
		"index cut off":    singleFile(appended.RPAK, []byte("program"), rpak[:len(rpak)-1], nil),
		"another's footer": singleFile(appended.Rayzr, []byte("program"), rpak, nil),
	} {
		if _, err := gamepak.OpenBytes(b); !errors.Is(err, gamepak.ErrDamaged) || errors.Is(err, gamepak.ErrNotPack) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEmbeddedBytesAreNotCopied(t *testing.T) {
	b := packOf(t, gamepak.RPAK, gameFiles)
	pack, err := gamepak.OpenBytes(b)
	testkit.Must(t, err)
	clear(b)
	if _, err := pack.ReadFile("a/noise.bin"); !errors.Is(err, gamepak.ErrDamaged) {
		t.Errorf("a read after the bytes were wiped: got %v", err)
	}
}

// FuzzAppend holds that whatever is accepted as a host opens afterwards, and that
// appending again changes nothing.
func FuzzAppend(f *testing.F) {
	f.Add([]byte("program"), true)
	f.Add(singleFile(appended.Rayzr, []byte("MZ"), []byte("RYZ1"), []byte("font")), true)
	f.Add(singleFile(appended.RPAK, []byte("MZ"), []byte("RPAK and twenty-eight more bytes"), nil), false)
	f.Fuzz(func(t *testing.T, host []byte, rayzr bool) {
		format := map[bool]gamepak.Format{false: gamepak.RPAK, true: gamepak.Rayzr}[rayzr]
		once, err := appendGame(t, format, host)
		if err != nil {
			return
		}
		if pack, err := gamepak.OpenBytes(once); err != nil || pack.Len() != len(gameFiles) {
			t.Fatalf("the result does not open: %v", err)
		}
		// A host cut short inside its headers may read as signed once more bytes follow.
		if twice, err := appendGame(t, format, once); err == nil && !bytes.Equal(once, twice) {
			t.Fatalf("appending again gave %d bytes after %d", len(twice), len(once))
		}
	})
}
