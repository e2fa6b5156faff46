package gamepak_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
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
		if _, err := gamepak.Open("Bob!/game.apk!/deflated/" + name); err == nil || !strings.Contains(err.Error(), `"deflated/`+name+`" is compressed`) {
			t.Errorf("deflated %s: got %v", name, err)
		}
	}
	if _, err := gamepak.Open("Bob!/game.apk!/absent.rpak"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent member: got %v", err)
	}
}
