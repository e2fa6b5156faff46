package zipfile_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/testkit"
)

type member struct {
	zip.FileHeader
	content string
}

func named(name, content string) member { return member{zip.FileHeader{Name: name}, content} }

func withMode(m member, mode fs.FileMode) member {
	m.SetMode(mode)
	return m
}

// withUnicodePath adds the field that was written when the member's header named it original.
func withUnicodePath(m member, original, name string) member {
	le := binary.LittleEndian
	m.Extra = append(le.AppendUint16(le.AppendUint16(nil, 0x7075), uint16(5+len(name))), 1)
	m.Extra = append(le.AppendUint32(m.Extra, crc32.ChecksumIEEE([]byte(original))), name...)
	return m
}

func zipOf(t testing.TB, members ...member) []byte {
	t.Helper()
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	z.RegisterCompressor(93, zstd.ZipCompressor())
	z.RegisterCompressor(14, zstd.ZipCompressor()) // never decoded
	for _, m := range members {
		w, err := z.CreateHeader(&m.FileHeader)
		testkit.Must(t, err)
		_, err = io.WriteString(w, m.content)
		testkit.Must(t, err)
	}
	testkit.Must(t, z.Close())
	return b.Bytes()
}

func TestNamesAsToolsWriteThem(t *testing.T) {
	for title, c := range map[string]struct {
		members         []member
		served, skipped string
	}{
		"leading slash":   {[]member{named("/ui/a.png", "x")}, "ui/a.png", ""},
		"backslashes":     {[]member{named(`ui\`, ""), named(`\ui\a.png`, "x")}, "ui/a.png", ""},
		"code page 437":   {[]member{named("caf\x82", "x")}, "café", ""},
		"unflagged UTF-8": {[]member{{zip.FileHeader{Name: "café", NonUTF8: true}, "x"}}, "café", ""},
		"Unicode Path":    {[]member{withUnicodePath(named("\xa4\xa0", "x"), "\xa4\xa0", "да")}, "да", ""},
		"renamed since":   {[]member{withUnicodePath(named("new", "x"), "old", "да")}, "new", ""},
		"folder marker":   {[]member{named("ui", ""), named("ui/a", "x")}, "ui/a", ""},
		"from a pipe":     {[]member{withMode(named("-", "x"), fs.ModeNamedPipe)}, "-", ""},
		"appended":        {[]member{named("a", "old"), named("./a", "x")}, "a", "a"},
		"outside":         {[]member{named("../a", ""), named("C:/a", ""), named("a", "x")}, "a", "../a C:/a"},
		"link":            {[]member{withMode(named("b", "a"), fs.ModeSymlink), named("a", "x")}, "a", "b"},
		"Finder":          {[]member{named("__MACOSX/._a", ""), named("a", "x")}, "a", "__MACOSX/._a"},
	} {
		t.Run(title, func(t *testing.T) {
			z, err := gamepak.OpenBytes(zipOf(t, c.members...))
			testkit.Must(t, err)
			var skipped []string
			for _, s := range z.Info().Skipped {
				skipped = append(skipped, s.Path)
			}
			served := slices.Collect(z.Paths())
			if !slices.Equal(served, []string{c.served}) || strings.Join(skipped, " ") != c.skipped {
				t.Errorf("served %q and skipped %q", served, skipped)
			}
			if got, err := z.ReadFile(c.served); string(got) != "x" || err != nil {
				t.Errorf("read %q, %v", got, err)
			}
			testkit.Must(t, fstest.TestFS(z, c.served))
		})
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for want, b := range map[string][]byte{
		"or a ZIP file":            []byte("hello"),
		"cut short":                zipOf(t, named("a", "x"))[:50],
		"both a file and a folder": zipOf(t, named("a", "x"), named("a/b", "x")),
		"LZMA":                     zipOf(t, member{zip.FileHeader{Name: "a", Method: 14}, "x"}),
		"password":                 zipOf(t, member{zip.FileHeader{Name: "a", Flags: 1}, "x"}),
	} {
		if _, err := gamepak.OpenBytes(b); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEveryMethodReadsAtOffsetsAndFindsDamage(t *testing.T) {
	song := testkit.Text(1, 100_000)
	for _, method := range []uint16{zip.Store, zip.Deflate, 93} {
		b := zipOf(t, member{zip.FileHeader{Name: "song", Method: method}, string(song)})
		z, err := gamepak.OpenBytes(b)
		testkit.Must(t, err)
		f, err := z.Open("song")
		testkit.Must(t, err)
		for _, off := range []int64{90_000, 10, 10, 50_000, 99_900} {
			got := make([]byte, 100)
			if _, err := f.(io.ReaderAt).ReadAt(got, off); err != nil || !bytes.Equal(got, song[off:][:100]) {
				t.Errorf("method %d, at %d: %q, %v", method, off, got, err)
			}
		}
		testkit.Must(t, f.Close())
		b[len(b)/2] ^= 1
		if _, err := z.ReadFile("song"); !errors.Is(err, packerr.ErrDamaged) {
			t.Errorf("method %d, with a flipped bit: %v", method, err)
		}
	}
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (c *countingReader) ReadAt(p []byte, off int64) (int, error) {
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, off)
}

func TestSeekingInAStoredMemberReadsOnlyWhatIsAskedFor(t *testing.T) {
	b := zipOf(t, named("song", string(make([]byte, 1<<20))))
	disk := &countingReader{ReaderAt: bytes.NewReader(b)}
	z, err := gamepak.OpenReaderAt(disk, int64(len(b)))
	testkit.Must(t, err)
	f, err := z.Open("song")
	testkit.Must(t, err)
	disk.bytes = 0
	for i := range int64(100) {
		_, err := f.(io.ReaderAt).ReadAt(make([]byte, 16), 1<<20-10_000*(i+1))
		testkit.Must(t, err)
	}
	const memberHeader = 30
	if disk.bytes != memberHeader+1600 {
		t.Errorf("100 reads of 16 bytes took %d bytes from the disk", disk.bytes)
	}
}
