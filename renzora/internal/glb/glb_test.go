package glb

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const sample = "glTF\x02\x00\x00\x00\x30\x00\x00\x00" +
	"\x08\x00\x00\x00JSON{\"a\":1} " +
	"\x04\x00\x00\x00BIN\x00xyz\x00" +
	"\x00\x00\x00\x00MORE"

func TestJoinPadsEachChunk(t *testing.T) {
	got, err := File{JSON: []byte(`{"a":1}`), BIN: []byte("xyz"), Rest: []byte("\x00\x00\x00\x00MORE")}.Join()
	if err != nil || string(got) != sample {
		t.Errorf("Join = %q, %v; want %q", got, err, sample)
	}
}

func TestSplitKeepsUnknownChunks(t *testing.T) {
	f, err := Split([]byte(sample))
	if err != nil || string(f.JSON) != `{"a":1}` || string(f.BIN) != "xyz\x00" ||
		string(f.Rest) != "\x00\x00\x00\x00MORE" {
		t.Errorf("Split = %q, %v", f, err)
	}
}

func TestReadJSONStopsAfterItsChunk(t *testing.T) {
	errDisk := errors.New("disk failed")
	failAt := func(n int) io.Reader {
		return io.MultiReader(strings.NewReader(sample[:n]), iotest.ErrReader(errDisk))
	}
	if doc, err := ReadJSON(failAt(28), int64(len(sample))); err != nil || string(doc) != `{"a":1}` {
		t.Errorf("ReadJSON = %q, %v", doc, err)
	}
	for _, n := range []int{10, 27} {
		if _, err := ReadJSON(failAt(n), int64(len(sample))); !errors.Is(err, errDisk) {
			t.Errorf("read failing at byte %d: %v", n, err)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	with := func(offset int, s string) string { return sample[:offset] + s + sample[offset+len(s):] }
	for _, c := range []struct{ data, want string }{
		{"", "does not start with"},
		{"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{sample[:15], "cut short"},
		{sample[:24], "cut short"},
		{sample[:len(sample)-1], "cut short"},
		{with(4, "\x01"), "version 1"},
		{with(16, "BIN\x00"), "not JSON"},
		{with(12, "\xff"), "JSON chunk runs past"},
		{with(8, "\xff\xff\xff\xff\x00\x00\x00\x80"), "over the limit"},
	} {
		_, splitErr := Split([]byte(c.data))
		_, readErr := ReadJSON(strings.NewReader(c.data), int64(len(c.data)))
		for _, err := range []error{splitErr, readErr} {
			if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%q: error %v, want %q", c.data, err, c.want)
			}
		}
	}
	if _, err := Split([]byte(with(28, "\xff\xff\xff\xff"))); !errors.Is(err, ErrInvalid) {
		t.Errorf("overlong BIN chunk: %v", err)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, readErr := ReadJSON(bytes.NewReader(data), int64(len(data)))
		file, err := Split(data)
		if err != nil {
			return
		}
		if readErr != nil || !bytes.Equal(doc, file.JSON) {
			t.Fatalf("ReadJSON = %q, %v; Split found %q", doc, readErr, file.JSON)
		}
		joined, err := file.Join()
		if err != nil {
			t.Fatal(err)
		}
		again, err := Split(joined)
		if err != nil || !bytes.Equal(again.JSON, file.JSON) || !bytes.HasPrefix(again.BIN, file.BIN) ||
			!bytes.Equal(again.Rest, file.Rest) {
			t.Fatalf("%q came back as %q, %v", file, again, err)
		}
	})
}
