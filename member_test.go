package gamepak_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestZipMembersOpenInPlace(t *testing.T) {
	program, err := appendGame(t, gamepak.RPAK, []byte("program"))
	testkit.Must(t, err)
	members := testkit.Files{
		"a.rpak":  packOf(t, gamepak.RPAK, gameFiles),
		"a.rayzr": packOf(t, gamepak.Rayzr, gameFiles),
		"a.fores": packOf(t, gamepak.Fores, gameFiles),
		"program": program,
	}
	var apk bytes.Buffer
	z := zip.NewWriter(&apk)
	for name, content := range members {
		for folder, method := range map[string]uint16{"stored/": zip.Store, "deflated/": zip.Deflate} {
			w, err := z.CreateHeader(&zip.FileHeader{Name: folder + name, Method: method})
			testkit.Must(t, err)
			_, err = w.Write(content)
			testkit.Must(t, err)
		}
	}
	testkit.Must(t, z.Close())
	t.Chdir(testkit.Files{"Bob": nil, "Bob!/game.apk": apk.Bytes()}.Folder(t))

	for name := range members {
		for _, o := range []gamepak.Opener{{}, {NoMmap: true}} {
			pack, err := o.Open(filepath.Join("Bob!", "game.apk!", "stored", name))
			testkit.Must(t, err)
			wantFiles(t, pack, gameFiles)
			testkit.Must(t, errors.Join(pack.Verify(t.Context(), gamepak.VerifyOptions{}), pack.Close()))
		}
		if _, err := gamepak.Open("Bob!/game.apk!/deflated/" + name); err == nil ||
			!strings.Contains(err.Error(), `"deflated/`+name+`" is compressed`) {
			t.Errorf("deflated %s: got %v", name, err)
		}
	}
	if _, err := gamepak.Open("Bob!/game.apk!/absent.rpak"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent member: got %v", err)
	}
}

// metered counts the bytes that are read from a disk.
type metered struct {
	disk.FS
	read *int
}

type meteredFile struct {
	disk.ReadOnlyFile
	read *int
}

func (m metered) Open(name string) (disk.ReadOnlyFile, error) {
	f, err := m.FS.Open(name)
	return meteredFile{f, m.read}, err
}

func (f meteredFile) ReadAt(p []byte, off int64) (int, error) {
	*f.read += len(p)
	return f.ReadOnlyFile.ReadAt(p, off)
}

func TestPackSetReadsTheDirectoryOfAnAPKOnce(t *testing.T) {
	d := metered{disk.NewMemory(), new(0)}
	set := gamepak.PackSet{Dirs: []string{"game.apk!/assets", "game.apk!/newer", "user"},
		Opener: gamepak.Opener{Disk: d}}
	var apk bytes.Buffer
	z := zip.NewWriter(&apk)
	for i := range 100 {
		name := fmt.Sprint("Pack", i)
		set.Names = append(set.Names, name)
		w, err := z.CreateHeader(&zip.FileHeader{Name: "assets/" + name + ".fores"})
		testkit.Must(t, err)
		_, err = w.Write(packOf(t, gamepak.Fores, testkit.Files{name: []byte(name)}))
		testkit.Must(t, err)
	}
	testkit.Must(t, errors.Join(z.Close(), disk.WriteFile(d, "game.apk", apk.Bytes(), 0o666)))

	a, err := set.Open()
	testkit.Must(t, err)
	defer a.Close()
	if content, err := a.ReadFile("Pack99"); string(content) != "Pack99" || *d.read > 3*apk.Len() {
		t.Errorf("got %q (%v), having read %d bytes of an APK of %d", content, err, *d.read, apk.Len())
	}
}
