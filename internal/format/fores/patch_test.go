package fores

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
)

var (
	patchedBase   = format.Header{PackHash: 0x1122334455667788, Index: format.Entry{Offset: 1000}}
	defaultLimits = format.Limits{}.OrDefaults()
)

// withCommit appends a payload and a commit of the one entry that holds it.
func withCommit(patch []byte, path string, edit func(*format.Entry)) []byte {
	e := format.Entry{Path: path, Offset: int64(len(patch)), Stored: 3, Size: 3, Source: InPatch}
	if edit != nil {
		edit(&e)
	}
	patch = append(slices.Clone(patch), "abc"...)
	catalog := Format.EncodeIndex([]format.Entry{e})
	extent := format.Entry{Offset: int64(len(patch)), Stored: int64(len(catalog)), Size: int64(len(catalog))}
	return slices.Concat(patch, catalog, NewCommit(patchedBase.PackHash, []format.Entry{e}, extent, catalog).Footer())
}

func firstPatch() []byte { return withCommit(PatchHeader(patchedBase.PackHash), "first", nil) }

func newestPath(t *testing.T, r io.ReaderAt, size int) string {
	t.Helper()
	c, entries, err := LastCommit(r, int64(size), patchedBase, defaultLimits)
	if err != nil || c == nil {
		t.Fatalf("found no commit in %d bytes: %v", size, err)
	}
	return entries[0].Path
}

func TestScanFindsFooterAtEveryWindowEdge(t *testing.T) {
	for _, edge := range []int{windowSize, 2*windowSize - footerSize} {
		for tail := edge - 3*footerSize; tail < edge+footerSize; tail++ {
			patch := append(firstPatch(), make([]byte, tail)...)
			if got := newestPath(t, bytes.NewReader(patch), len(patch)); got != "first" {
				t.Fatalf("tail of %d: got %q", tail, got)
			}
		}
	}
}

func TestScanOutlivesTruncationOfTheTail(t *testing.T) {
	if got := newestPath(t, bytes.NewReader(firstPatch()), 3*windowSize); got != "first" {
		t.Fatalf("got %q", got)
	}
}

func TestScanSkipsInvalidCatalogs(t *testing.T) {
	for name, edit := range map[string]func(*format.Entry){
		"unknown source":    func(e *format.Entry) { e.Source = 2 },
		"in the header":     func(e *format.Entry) { e.Offset = 31 },
		"in the catalog":    func(e *format.Entry) { e.Offset++ },
		"past the base":     func(e *format.Entry) { e.Source, e.Offset = InBase, 998 },
		"sizes differ":      func(e *format.Entry) { e.Size = 4 },
		"noncanonical path": func(e *format.Entry) { e.Path = "../x" },
	} {
		patch := withCommit(firstPatch(), "second", edit)
		if got := newestPath(t, bytes.NewReader(patch), len(patch)); got != "first" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

type readerAtFunc func(p []byte, off int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, off int64) (int, error) { return f(p, off) }

func TestScanIsLinearOnFalseFooters(t *testing.T) {
	patch := firstPatch()
	for range 20_000 { // each claims all that precedes it as its catalog
		size := int64(len(patch) - PatchHeaderSize)
		c := Commit{Header: format.Header{PackHash: patchedBase.PackHash,
			Index: format.Entry{Offset: PatchHeaderSize, Stored: size, Size: size}}}
		patch = append(patch, c.Footer()...)
	}
	read := 0
	counting := readerAtFunc(func(p []byte, off int64) (int, error) {
		read += len(p)
		return bytes.NewReader(patch).ReadAt(p, off)
	})
	if got := newestPath(t, counting, len(patch)); got != "first" || read > 2*len(patch) {
		t.Errorf("got %q after reading %d bytes of %d", got, read, len(patch))
	}
}

func TestScanNeverFallsBackOnAnError(t *testing.T) {
	patch := withCommit(firstPatch(), "a much longer second path", nil)
	_, _, err := LastCommit(bytes.NewReader(patch), int64(len(patch)), patchedBase,
		format.Limits{IndexSize: 60}.OrDefaults())
	if !errors.Is(err, packerr.ErrLimit) {
		t.Errorf("over the limit: %v", err)
	}
	failing := readerAtFunc(func([]byte, int64) (int, error) { return 0, iotest.ErrTimeout })
	if _, _, err = LastCommit(failing, 1000, patchedBase, defaultLimits); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("failed read: %v", err)
	}
}

// repairFooters mends the position and the checksums of whatever starts like a footer.
func repairFooters(patch []byte) {
	for at := 0; at+footerSize <= len(patch); at++ {
		footer := patch[at : at+footerSize]
		if !bytes.HasPrefix(footer, []byte(footerMagic)) {
			continue
		}
		if stored := le.Uint64(footer[32:]); stored <= uint64(at) {
			le.PutUint64(footer[24:], uint64(at)-stored)
			le.PutUint64(footer[64:], fnv.Sum(patch[at-int(stored):at]))
		}
		le.PutUint64(footer[48:], uint64(at+footerSize))
		appendChecksum(footer[:footerSize-8])
	}
}

func FuzzPatchScan(f *testing.F) {
	f.Add(firstPatch(), uint16(0))
	f.Add(withCommit(firstPatch(), "second", nil), uint16(65500))
	f.Fuzz(func(t *testing.T, patch []byte, tail uint16) {
		patch = append(slices.Clone(patch), make([]byte, tail)...)
		repairFooters(patch[:len(patch)-int(tail)])
		limits := format.Limits{IndexSize: 1 << 20}.OrDefaults()
		c, entries, err := LastCommit(bytes.NewReader(patch), int64(len(patch)), patchedBase, limits)
		if err != nil && !errors.Is(err, packerr.ErrLimit) {
			t.Fatal(err)
		}
		if c == nil {
			return
		}
		if !bytes.Equal(patch[c.FooterOffset():c.End()], c.Footer()) {
			t.Fatal("the commit does not encode to its own footer")
		}
		for _, e := range entries {
			if end := []int64{patchedBase.Index.Offset, c.Index.Offset}[e.Source]; e.Offset < 0 ||
				e.Stored > end-e.Offset {
				t.Fatalf("%+v reaches past %d", e, end)
			}
		}
		again, _, _ := LastCommit(bytes.NewReader(patch), c.End(), patchedBase, limits)
		if again == nil || again.End() != c.End() {
			t.Fatal("cutting off the tail changed the newest commit")
		}
	})
}
