package gamepak_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/format/rpak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func FuzzRPAK(f *testing.F)  { fuzzPacks(f, gamepak.RPAK, func([]byte) {}) }
func FuzzRayzr(f *testing.F) { fuzzPacks(f, gamepak.Rayzr, func([]byte) {}) }
func FuzzFores(f *testing.F) { fuzzPacks(f, gamepak.Fores, resealFores) }

// fuzzPacks checks that a pack is either refused with a known kind of error, or
// reads alike in every way and survives a copy.
func fuzzPacks(f *testing.F, kind gamepak.Format, repair func([]byte)) {
	files := testkit.Files{"a/b": testkit.Text(1, 150), "a.png": {1, 2}, "c": {}}
	f.Add(packOf(f, kind, files))
	f.Add(withPlainIndex(f, kind, files))
	opener := gamepak.Opener{Limits: gamepak.Limits{IndexSize: 1 << 20, ReadSize: 1 << 20, TotalSize: 4 << 20}}
	f.Fuzz(func(t *testing.T, pack []byte) {
		pack = bytes.Clone(pack)
		repair(pack)
		a, err := opener.OpenBytes(pack)
		if err == nil {
			err = readEveryWay(t, a)
		}
		if err != nil && !errors.Is(err, gamepak.ErrDamaged) && !errors.Is(err, gamepak.ErrNotPack) &&
			!errors.Is(err, gamepak.ErrLimit) {
			t.Fatalf("an error of no known kind: %v", err)
		}
	})
}

func readEveryWay(t *testing.T, a *gamepak.Archive) error {
	var walked []string
	testkit.Must(t, fs.WalkDir(a, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			walked = append(walked, name)
		}
		return err
	}))
	if slices.Sort(walked); !slices.Equal(walked, slices.Collect(a.Paths())) {
		t.Fatalf("walking finds %q", walked)
	}
	if err := a.Verify(t.Context(), gamepak.VerifyOptions{}); err != nil {
		return err
	}
	for _, name := range walked {
		whole, err := a.ReadFile(name)
		if err != nil {
			return err
		}
		file, err := a.Open(name)
		testkit.Must(t, err)
		if streamed, err := io.ReadAll(file); err != nil || !bytes.Equal(streamed, whole) {
			t.Fatalf("%q streams differently: %v", name, err)
		}
	}
	w := gamepak.NewWriter(a.Format(), gamepak.WriteOptions{Level: 1})
	if err := w.AddFS(a); err != nil {
		return err
	}
	copied, err := w.Bytes(t.Context())
	testkit.Must(t, err)
	if changes, err := gamepak.Diff(t.Context(), a, mustOpenBytes(t, copied),
		gamepak.DiffOptions{}); len(changes) > 0 || err != nil {
		t.Fatalf("a copy differs: %v, %v", changes, err)
	}
	return nil
}

// withPlainIndex returns a pack whose index the fuzzer can edit.
func withPlainIndex(t testing.TB, kind gamepak.Format, files testkit.Files) []byte {
	pack := packOf(t, kind, files)
	rules := map[gamepak.Format]*format.Format{gamepak.RPAK: rpak.Format, gamepak.Fores: fores.Format}[kind]
	if rules == nil {
		return pack
	}
	h, err := rules.ParseHeader(pack[:rules.HeaderSize], int64(len(pack)))
	testkit.Must(t, err)
	index := make([]byte, h.Index.Size)
	testkit.Must(t, rules.Codec.Decode(index, pack[h.Index.Offset:]))
	entries, err := rules.ParseIndex(index, h, format.Limits{}.OrDefaults())
	testkit.Must(t, err)
	h.Index.Stored, h.Index.Compressed = h.Index.Size, false
	return slices.Concat(rules.EncodeHeader(h, entries), pack[rules.HeaderSize:h.Index.Offset], index)
}

// resealFores makes the hashes in a base's header true, where the catalog is stored.
func resealFores(pack []byte) {
	const headerSize, recordSize = 80, 48
	le := binary.LittleEndian
	if len(pack) < headerSize {
		return
	}
	catalog := pack[min(le.Uint64(pack[16:]), uint64(len(pack))):]
	var entries []format.Entry
	for record := range slices.Chunk(catalog[:len(catalog)/recordSize*recordSize], recordSize) {
		start, length := uint64(le.Uint32(record)), uint64(le.Uint32(record[4:]))
		if uint32(len(entries)) < le.Uint32(pack[44:]) && start+length <= uint64(len(catalog)) {
			entries = append(entries, format.Entry{Path: string(catalog[start:][:length]),
				Size: int64(le.Uint64(record[24:])), Sum: le.Uint64(record[40:])})
		}
	}
	le.PutUint64(pack[8:], fnv.Sum(pack[headerSize:]))
	le.PutUint64(pack[64:], fores.ContentHash(entries))
	le.PutUint64(pack[72:], fnv.Sum(pack[:72]))
}
