package gamepak_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/format/rayzr"
	"github.com/gamepak/gamepak/internal/format/rpak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestWhatTheEnginesReadIsReadAndVerifySaysWhatIsOdd(t *testing.T) {
	for name, want := range map[string]struct{ warning, failure string }{
		"crc-zero.rayzr":            {warning: "no checksum"},
		"trailing-in-payload.rayzr": {warning: "bytes follow"},
		"trailing-in-payload.fores": {failure: "bytes follow"},
	} {
		a, err := gamepak.Open(filepath.Join("testdata", "odd", name))
		testkit.Must(t, err)
		defer a.Close()
		if content, err := a.ReadFile("a.txt"); err != nil || len(content) == 0 {
			t.Errorf("%s: %v", name, err)
		}
		warnings := ""
		err = a.Verify(t.Context(), gamepak.VerifyOptions{Warn: func(message string) { warnings += message }})
		if want.failure != "" {
			wantError(t, err, gamepak.ErrDamaged, want.failure)
		} else if err != nil || !strings.Contains(warnings, want.warning) {
			t.Errorf("%s: got %v and the warnings %q", name, err, warnings)
		}
	}
}

// withTrailingBytes returns a rayzr of one file, whose payload goes on after its stream.
func withTrailingBytes(content []byte) []byte {
	rules := rayzr.Format
	payload := append(rules.Codec.Encode(nil, content, 1), "more"...)
	entries := []format.Entry{{
		Path: "a", Offset: int64(rules.HeaderSize), Stored: int64(len(payload)), Size: int64(len(content)),
		Sum: rules.Checksum.Of(content), Compressed: true,
	}}
	index := rules.EncodeIndex(entries)
	extent := format.Entry{Offset: int64(rules.HeaderSize + len(payload)), Stored: int64(len(index))}
	return slices.Concat(rules.EncodeHeader(format.Header{Index: extent}, entries), payload, index)
}

func TestTrailingBytesAreIgnoredWhileStreaming(t *testing.T) {
	content := testkit.Text(1, 17<<20)
	a, dir := mustOpenBytes(t, withTrailingBytes(content)), t.TempDir()
	_, err := a.Extract(t.Context(), dir, gamepak.ExtractOptions{})
	testkit.Must(t, err)
	folder, err := gamepak.ScanFolder(t.Context(), dir, gamepak.FolderOptions{})
	testkit.Must(t, err)
	wantFiles(t, folder, testkit.Files{"a": content})
}

func TestANewerVersionIsNotDamage(t *testing.T) {
	_, err := gamepak.Open(filepath.Join("testdata", "odd", "minor-version.fores"))
	if wantError(t, err, gamepak.ErrVersion, "2.1"); errors.Is(err, gamepak.ErrDamaged) {
		t.Errorf("it counts as damage: %v", err)
	}
	flipped := packOf(t, gamepak.Fores, smallGame())
	flipped[6] ^= 1 // the checksum still fits version 2.0
	_, err = gamepak.OpenBytes(flipped)
	wantError(t, err, gamepak.ErrDamaged, "checksum")
}

func TestAZeroedHeaderIsDamage(t *testing.T) {
	pack := packOf(t, gamepak.Fores, smallGame())
	clear(pack[:80])
	dir := testkit.Files{"Zeroed.fores": pack, "Empty.fores": {}, "Text.fores": []byte("some text")}.Folder(t)
	for name, want := range map[string]error{
		"Zeroed": gamepak.ErrDamaged, "Empty": gamepak.ErrDamaged, "Text": gamepak.ErrNotPack,
	} {
		_, err := gamepak.PackSet{Names: []string{name}, Dirs: []string{dir}}.Open()
		wantError(t, err, want, name)
	}
}

func TestAnIndexThatExpandsHugelyIsRefusedCheaply(t *testing.T) {
	const size, count = 64 << 20, 1 << 20
	record := rpak.Format.EncodeIndex([]format.Entry{{Path: strings.Repeat("x", 28), Offset: 32}})[4:]
	repeated := append(binary.LittleEndian.AppendUint32(nil, count), bytes.Repeat(record, count)...)
	repeated[len(repeated)-8] = 7 // only the last record is wrong
	named := fores.Format.EncodeIndex([]format.Entry{{Path: "a", Offset: 80}})
	for name, c := range map[string]struct {
		rules   *format.Format
		index   []byte
		entries int
	}{
		"rpak of zeros":        {rpak.Format, make([]byte, size), 0},
		"rpak of empty paths":  {rpak.Format, append([]byte{0, 0, 0x20, 0}, make([]byte, size)...), 0},
		"rpak of one record":   {rpak.Format, repeated, 0},
		"fores of zeros":       {fores.Format, make([]byte, size), 1000},
		"fores with huge pool": {fores.Format, append(named, bytes.Repeat([]byte("a"), size)...), 1},
	} {
		stored := c.rules.Codec.Encode(nil, c.index, 3)
		h := format.Header{Index: format.Entry{
			Offset: int64(c.rules.HeaderSize), Stored: int64(len(stored)), Size: int64(len(c.index)), Compressed: true,
		}}
		pack := append(c.rules.EncodeHeader(h, make([]format.Entry, c.entries)), stored...)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := gamepak.OpenBytes(pack)
		runtime.ReadMemStats(&after)
		wantError(t, err, gamepak.ErrDamaged, "")
		if spent := after.TotalAlloc - before.TotalAlloc; spent > size/8 {
			t.Errorf("%s: %d bytes were allocated before: %v", name, spent, err)
		}
	}
}

func TestASoundIndexThatCompressesWellOpens(t *testing.T) {
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		w := gamepak.NewWriter(format, gamepak.WriteOptions{})
		for i := range 2000 {
			testkit.Must(t, w.AddBytes(strings.Repeat("long/", 200)+strings.Repeat("n", 1+i), nil))
		}
		pack, err := w.Bytes(t.Context())
		testkit.Must(t, err)
		if n := mustOpenBytes(t, pack).Len(); n != 2000 {
			t.Errorf("it has %d files", n)
		}
	})
}

func TestACopyDropsTrailingBytes(t *testing.T) {
	for _, size := range []int{5000, 5 << 20} {
		content := testkit.Text(1, size)
		for _, format := range []gamepak.Format{gamepak.Rayzr, gamepak.Fores} {
			copied := packFS(t, format, mustOpenBytes(t, withTrailingBytes(content)), gamepak.WriteOptions{})
			testkit.Must(t, mustOpenBytes(t, copied).Verify(t.Context(), gamepak.VerifyOptions{
				Warn: func(message string) { t.Errorf("%s, %d bytes: %s", format, size, message) },
			}))
		}
	}
}

func TestAnEnginesHighestLevelIsCopied(t *testing.T) {
	a, err := gamepak.Open(filepath.Join(testkit.Vectors(), "valid", "wide-window.rpak"))
	testkit.Must(t, err)
	defer a.Close()
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
	testkit.Must(t, w.AddFS(a))
	if summary, err := w.WriteFile(t.Context(), filepath.Join(t.TempDir(), "a.rpak")); summary.Copied == 0 {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestRPAKTakesLoosePathsAndAnyLevel(t *testing.T) {
	for _, level := range []int{math.MinInt32, -5, 0, 23, math.MaxInt32} {
		w, want := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{Level: level}), testkit.Files{}
		for spelled, clean := range map[string]string{"./c": "c", "d//e": "d/e", `a\b`: "a/b"} {
			want[clean] = []byte(strings.Repeat(clean, 100))
			testkit.Must(t, w.AddBytes(spelled, want[clean]))
		}
		pack, err := w.Bytes(t.Context())
		testkit.Must(t, err)
		a := mustOpenBytes(t, pack)
		wantFiles(t, a, want)
		for e := range a.Entries() {
			if e.Key != "" || !e.Compressed {
				t.Errorf("level %d: %+v", level, e)
			}
		}
	}
}

func TestClosingAWriterThatWroteNothingSaysSo(t *testing.T) {
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
	testkit.Must(t, w.AddBytes("a", nil))
	wantError(t, w.Close(), gamepak.ErrNotWritten, "WriteFile")
	testkit.Must(t, w.AddBytes("b", nil))
	_, err := w.Bytes(t.Context())
	testkit.Must(t, errors.Join(err, w.Close()))
}
