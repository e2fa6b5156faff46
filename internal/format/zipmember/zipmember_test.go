package zipmember

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gamepak/gamepak/internal/packerr"
)

const content = "the member's bytes"

// build writes a ZIP file as if it began at the given offset, with content in every member.
func build(t testing.TB, offset int64, headers ...zip.FileHeader) []byte {
	t.Helper()
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	z.SetOffset(offset)
	for _, h := range headers {
		w, err := z.CreateRaw(&h)
		if err == nil {
			_, err = w.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func locate(r io.ReaderAt, size int64, member string) (offset, length int64, err error) {
	d, err := ReadDirectory(r, size)
	if err != nil {
		return 0, 0, err
	}
	return d.Locate(r, member)
}

func stored(name string) zip.FileHeader {
	return zip.FileHeader{Name: name, CompressedSize64: uint64(len(content)), UncompressedSize64: uint64(len(content))}
}

// afterHole is a file of hole zeros and then data.
type afterHole struct {
	hole int64
	data []byte
}

func (h afterHole) ReadAt(p []byte, off int64) (int, error) {
	zeros := int(min(max(h.hole-off, 0), int64(len(p))))
	clear(p[:zeros])
	n, err := bytes.NewReader(h.data).ReadAt(p[zeros:], max(off-h.hole, 0))
	return zeros + n, err
}

func TestLocate(t *testing.T) {
	for name, hole := range map[string]int64{"plain": 0, "ZIP64": 5 << 30} {
		data := build(t, hole, stored("../first"), stored("assets/game.rpak"))
		offset, length, err := locate(afterHole{hole, data}, hole+int64(len(data)), "assets/game.rpak")
		want := hole + int64(bytes.LastIndex(data, []byte(content)))
		if offset != want || length != int64(len(content)) || err != nil {
			t.Errorf("%s: Locate = %d, %d, %v; want %d, %d", name, offset, length, err, want, len(content))
		}
	}
}

func TestLocateRefusesByName(t *testing.T) {
	data := build(t, 0,
		zip.FileHeader{Name: "deflated", Method: zip.Deflate},
		zip.FileHeader{Name: "locked", Flags: 1},
		zip.FileHeader{Name: "long", CompressedSize64: 1 << 20, UncompressedSize64: 1 << 20},
		zip.FileHeader{Name: "uneven", CompressedSize64: 1, UncompressedSize64: 2},
		stored("twice"), stored("twice"))
	for member, want := range map[string]error{
		"deflated": ErrNotStored, "locked": ErrNotStored, "absent": fs.ErrNotExist,
		"long": packerr.ErrDamaged, "uneven": packerr.ErrDamaged, "twice": packerr.ErrDamaged,
	} {
		_, _, err := locate(bytes.NewReader(data), int64(len(data)), member)
		if !errors.Is(err, want) || !strings.Contains(err.Error(), member) {
			t.Errorf("%s: got %v, want %v with the name", member, err, want)
		}
	}
	if _, _, err := locate(bytes.NewReader(data), int64(len(data)/2), "long"); !errors.Is(err, ErrNotZip) {
		t.Errorf("half a file: got %v, want %v", err, ErrNotZip)
	}
}

func TestSplit(t *testing.T) {
	disk := fstest.MapFS{"game.apk": {}, "Bob": {}, "Bob!/game.apk": {}, "Bob!/a.rpak": {}, "dir/x": {}}
	for path, want := range map[string][2]string{
		"game.apk!/assets/a.rpak": {"game.apk", "assets/a.rpak"},
		"game.apk!/./x//a.rpak":   {"game.apk", "x/a.rpak"},
		"game.apk!/Wow!/a.rpak":   {"game.apk", "Wow!/a.rpak"},
		"Bob!/game.apk!/a.rpak":   {"Bob!/game.apk", "a.rpak"},
		"Bob!/a.rpak":             {},
		"dir!/x":                  {},
		"absent.apk!/a.rpak":      {},
		"game.apk!":               {},
	} {
		archive, member, ok := Split(path, disk.Stat)
		if [2]string{archive, member} != want || ok != (want[0] != "") {
			t.Errorf("Split(%q) = %q, %q, %v; want %q", path, archive, member, ok, want)
		}
	}
}

func FuzzLocate(f *testing.F) {
	f.Add(build(f, 0, stored("a"), stored("b")))
	f.Add(build(f, 5<<30, stored("a")))
	f.Fuzz(func(t *testing.T, b []byte) {
		size := int64(len(b))
		offset, length, err := locate(bytes.NewReader(b), size, "a")
		if err == nil && (offset < 0 || length < 0 || length > size-offset) {
			t.Fatalf("Locate = %d, %d in %d bytes", offset, length, size)
		}
	})
}
