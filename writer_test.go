package gamepak_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
)

func TestTheStrictReaderAcceptsWhatIsWritten(t *testing.T) {
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		files := smallGame()
		files["large"] = streamed()
		if diff := cmp.Diff(testkit.Hashes(t, files.FS()),
			testkit.Strict(t, savePack(t, packOf(t, format, files)))); diff != "" {
			t.Error(diff)
		}
	})
}

func TestEachFormatsCompressionRule(t *testing.T) {
	files := testkit.Files{
		"63": make([]byte, 63), "64": make([]byte, 64), "65": make([]byte, 65),
		"zeros.PNG": make([]byte, 1000), "noise": testkit.Noise(1, 1000), "large noise": testkit.Noise(2, 4<<20+1),
		"saves 9%": append(testkit.Noise(3, 9000), make([]byte, 1000)...), "music.wav": make([]byte, 2000),
	}
	for _, test := range []struct {
		format  gamepak.Format
		options gamepak.WriteOptions
		want    []string
	}{
		{gamepak.RPAK, gamepak.WriteOptions{}, []string{"63", "64", "65", "music.wav", "saves 9%"}},
		{gamepak.Rayzr, gamepak.WriteOptions{}, []string{"65", "music.wav", "saves 9%", "zeros.PNG"}},
		{gamepak.Fores, gamepak.WriteOptions{}, []string{"64", "65", "music.wav", "saves 9%", "zeros.PNG"}},
		{gamepak.Fores, gamepak.WriteOptions{MinGain: 10, Store: []string{"*.wav"}}, []string{"64", "65", "zeros.PNG"}},
		{gamepak.Fores, gamepak.WriteOptions{MinGain: 100}, nil},
	} {
		a := mustOpenBytes(t, packFS(t, test.format, files.FS(), test.options))
		testkit.Must(t, a.Verify(t.Context(), gamepak.VerifyOptions{}))
		var compressed []string
		for e := range a.Entries() {
			if e.Compressed {
				compressed = append(compressed, e.Path)
			}
		}
		if !slices.Equal(compressed, test.want) {
			t.Errorf("%s %+v compressed %q, want %q", test.format, test.options, compressed, test.want)
		}
	}
}

func TestTheHighestLevelIsSmallerAndReadsBack(t *testing.T) {
	files := testkit.Files{"scene": testkit.Text(1, 100_000), "tiny": testkit.Text(2, 100)}
	for format, level := range map[gamepak.Format]int{gamepak.RPAK: 22, gamepak.Rayzr: 10, gamepak.Fores: 10} {
		pack := packFS(t, format, files.FS(), gamepak.WriteOptions{Level: level})
		if standard := packOf(t, format, files); len(pack) >= len(standard) {
			t.Errorf("%s takes %d bytes at level %d, and %d by default", format, len(pack), level, len(standard))
		}
		wantFiles(t, mustOpenBytes(t, pack), files)
		if diff := cmp.Diff(testkit.Hashes(t, files.FS()), testkit.Strict(t, savePack(t, pack))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRPAKSpendsTimeOnlyWhereASampleShowsAGain(t *testing.T) {
	// The quick encoder misses repeats as short as these.
	var mesh []byte
	for vertices, random := testkit.Noise(1, 5*200), rand.New(rand.NewPCG(1, 1)); len(mesh) < 300_000; {
		mesh = append(mesh, vertices[5*random.IntN(200):][:5]...)
	}
	files := testkit.Files{"mesh": mesh, "small mesh": mesh[:60_000],
		"hex": hex.AppendEncode(nil, testkit.Noise(2, 100_000))}
	sizeAt := map[int]map[string]int64{1: {}, 3: {}, 4: {}}
	for level, sizes := range sizeAt {
		for e := range mustOpenBytes(t,
			packFS(t, gamepak.RPAK, files.FS(), gamepak.WriteOptions{Level: level})).Entries() {
			sizes[e.Path] = e.StoredSize
		}
	}
	for name, level := range map[string]int{"mesh": 4, "small mesh": 1, "hex": 1} {
		if sizeAt[3][name] != sizeAt[level][name] || sizeAt[1][name] == sizeAt[4][name] {
			t.Errorf("%s should be as at level %d: %v", name, level, sizeAt)
		}
	}
}

func TestALargeFileGivesTheSameBytesByAnyRoute(t *testing.T) {
	files := testkit.Files{"large": hex.AppendEncode(nil, testkit.Noise(2, 2<<20+1))}
	converted := packFS(t, gamepak.RPAK, mustOpenBytes(t, packOf(t, gamepak.Rayzr, files)), gamepak.WriteOptions{})
	if !bytes.Equal(converted, packOf(t, gamepak.RPAK, files)) {
		t.Error("converting and packing differ")
	}
}

func TestProgressMovesWithinAFileThatIsCompressedAhead(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		var done []int64
		content := streamed()
		packFS(t, format, testkit.Files{"large": content}.FS(),
			gamepak.WriteOptions{Progress: func(p gamepak.Progress) { done = append(done, p.Done) }})
		if len(done) < 3 || !slices.IsSorted(done) || done[len(done)-1] != int64(len(content)) {
			t.Errorf("progress went %v", done)
		}
	})
}

func TestAStoredFileSharesNoCompressedPayload(t *testing.T) {
	files := testkit.Files{"a.bak": make([]byte, 1000), "b.wav": make([]byte, 1000)}
	a := mustOpenBytes(t, packFS(t, gamepak.RPAK, files.FS(), gamepak.WriteOptions{Store: []string{"*.wav"}}))
	if e, _ := a.Entry("b.wav"); e.Compressed || e.StoredSize != 1000 {
		t.Errorf("%+v", e)
	}
}

func TestTheSameFilesGiveTheSameBytes(t *testing.T) {
	// One core streams the large files, and five compress them ahead.
	files := testkit.Files{"large": streamed(), "large twin": streamed(), "large noise": testkit.Noise(1, 4<<20+1)}
	for i := range 600 {
		files[fmt.Sprintf("%d/%d", i%7, i)] = testkit.Text(byte(i%50), 4000)
	}
	here, elsewhere := files.Folder(t), files.Folder(t)
	testkit.Must(t, os.Chtimes(filepath.Join(elsewhere, "large"), time.Time{}, time.Unix(1, 0)))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		var packs [][]byte
		for cores, dir := range map[int]string{1: here, 5: elsewhere} {
			runtime.GOMAXPROCS(cores)
			out := filepath.Join(t.TempDir(), "game."+string(format))
			summary, err := gamepak.Pack(t.Context(), dir, out)
			testkit.Must(t, err)
			pack, err := os.ReadFile(out)
			if err != nil || summary.Shared != 551 || summary.PackSize != int64(len(pack)) {
				t.Errorf("%+v, %v", summary, err)
			}
			packs = append(packs, pack)
		}
		if !bytes.Equal(packs[0], packs[1]) {
			t.Error("the packs differ")
		}
		wantFiles(t, mustOpenBytes(t, packs[0]), files)
	})
}

// crcTwins returns different contents of one size and one CRC-32.
func crcTwins(t *testing.T) (a, b []byte) {
	a, b = make([]byte, 200), make([]byte, 200)
	copy(b[50:], "\x41\x06\x71\xdb\x01") // the polynomial itself
	if crc32.ChecksumIEEE(a) != crc32.ChecksumIEEE(b) {
		t.Fatal("the checksums differ")
	}
	return a, b
}

func TestAnEqualChecksumIsNotEqualContent(t *testing.T) {
	a, b := crcTwins(t)
	files := testkit.Files{"a": a, "b": b}
	wantFiles(t, mustOpenBytes(t, packOf(t, gamepak.Rayzr, files)), files)

	old, edited := mustOpenBytes(t, packOf(t, gamepak.Rayzr, testkit.Files{"a": a})), testkit.Files{"a": b}
	repacked := mustOpenBytes(t, packFS(t, gamepak.Rayzr, edited.FS(), gamepak.WriteOptions{Reuse: old}))
	wantFiles(t, repacked, edited)
	if changes, err := gamepak.Diff(t.Context(), old, repacked, gamepak.DiffOptions{}); err != nil ||
		len(changes) != 1 {
		t.Errorf("Diff = %v, %v", changes, err)
	}
}

func TestReuseKeepsThePayloadsOfUnchangedFiles(t *testing.T) {
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		files := testkit.Files{"kept": testkit.Text(1, 90_000), "moved": testkit.Text(2, 90_001), "large": streamed(),
			"edited": testkit.Text(3, 9000)}
		old := mustOpenBytes(t, packFS(t, format, files.FS(), gamepak.WriteOptions{Level: 1}))
		files["edited"], files["elsewhere"] = testkit.Text(4, 9000), files["moved"]
		delete(files, "moved")
		w := gamepak.NewWriter(format, gamepak.WriteOptions{Reuse: old})
		testkit.Must(t, w.AddFS(files.FS()))
		out := filepath.Join(t.TempDir(), "new")
		summary, err := w.WriteFile(t.Context(), out)
		testkit.Must(t, err)
		repacked, err := gamepak.Open(out)
		testkit.Must(t, err)
		defer repacked.Close()
		wantFiles(t, repacked, files)
		before, _ := old.Entry("large")
		if after, _ := repacked.Entry("large"); summary.Copied != 3 || after.StoredSize != before.StoredSize {
			t.Errorf("copied %d payloads; the large one went from %d to %d bytes", summary.Copied, before.StoredSize,
				after.StoredSize)
		}
	})
}

func TestEveryWayToAddAndTheLatestWins(t *testing.T) {
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{Store: []string{"*"}})
	defer w.Close()
	long := bytes.Repeat([]byte("spooled "), 2<<20+1)
	testkit.Must(t, errors.Join(
		w.AddBytes("a", []byte("withdrawn")),
		w.AddFile(`dir\b`, filepath.Join(testkit.Files{"f": []byte("disk")}.Folder(t), "f")),
		w.AddReader("long", bytes.NewReader(long)),
		w.AddReader("a", strings.NewReader("reader")),
	))
	pack, err := w.Bytes(t.Context())
	testkit.Must(t, err)
	wantFiles(t, mustOpenBytes(t, pack), testkit.Files{"a": []byte("reader"), "dir/b": []byte("disk"), "long": long})
	if bytes.Contains(pack, []byte("withdrawn")) {
		t.Error("replaced content reached the pack")
	}
}

func TestNamesThatAPackCannotHold(t *testing.T) {
	for text, names := range map[string][]string{
		"must be relative": {"../x"}, `"/x"`: {"/x"}, `"a//b"`: {"a//b"}, "UTF-8": {"\xff"}, `forbids ":"`: {"a:b"},
		"bytes long": {strings.Repeat("x", 5000)}, "both a file and the folder": {"a", "a.txt", "a/b"},
		"become one name": {"a/b", `a\b`},
	} {
		w := gamepak.NewWriter(gamepak.Fores, gamepak.WriteOptions{})
		var err error
		if text == "become one name" {
			err = w.AddFS(testkit.Files{names[0]: {}, names[1]: {}}.FS())
		}
		for _, name := range names {
			err = errors.Join(err, w.AddBytes(name, nil))
		}
		_, writeErr := w.Bytes(t.Context())
		wantError(t, errors.Join(err, writeErr), nil, text)
	}
}

func TestAnInputThatChangesSizeIsNamed(t *testing.T) {
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		for _, size := range []int64{0, 100, 5 << 20} {
			for _, change := range []int64{-1, 1} {
				path := filepath.Join(testkit.Files{"growing.log": make([]byte, size)}.Folder(t), "growing.log")
				w := gamepak.NewWriter(format, gamepak.WriteOptions{})
				testkit.Must(t, w.AddFile("x", path))
				if os.Truncate(path, size+change) == nil {
					_, err := w.Bytes(t.Context())
					wantError(t, err, nil, "growing.log changed while")
				}
			}
		}
	})
}

func TestCancellingStopsAnEndlessFile(t *testing.T) {
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		ctx, cancel := context.WithCancel(t.Context())
		w := gamepak.NewWriter(format, gamepak.WriteOptions{Progress: func(gamepak.Progress) { cancel() }})
		testkit.Must(t, w.AddFunc("endless", 1<<50, func() (io.ReadCloser, error) {
			return io.NopCloser(zeros{}), nil
		}))
		dir := t.TempDir()
		_, err := w.WriteFile(ctx, filepath.Join(dir, "out"))
		wantError(t, err, context.Canceled, "")
		wantFiles(t, os.DirFS(dir), nil)
	})
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestAFaultLeavesTheOldPackOrTheNew(t *testing.T) {
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		name, old, fresh := "game."+string(format), packOf(t, format, testkit.Files{"old": {1}}),
			packOf(t, format, smallGame())
		start := crashdisk.New()
		testkit.Must(t, disk.WriteFile(start, name, old, 0o666))
		crashdisk.EveryFault(t, start, func(d *crashdisk.Disk) error {
			w := gamepak.NewWriter(format, gamepak.WriteOptions{Disk: d})
			testkit.Must(t, w.AddFS(smallGame().FS()))
			_, err := w.WriteFile(t.Context(), name)
			return err
		}, func(t *testing.T, after *crashdisk.Disk, done bool) {
			if got, err := disk.ReadFile(after, name); !bytes.Equal(got, fresh) && (done || !bytes.Equal(got, old)) {
				t.Errorf("the pack is neither: %v", err)
			}
		})
	})
}

func TestSecretsAreRefused(t *testing.T) {
	const label, body = "-----BEGIN PRIVATE" + " KEY-----", "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	for _, test := range []struct {
		name, content string
		secret        bool
	}{
		{"tls.txt", label + "\r\n" + body, true},
		{"account.json", `{"private_key": "` + label + `\n` + body + `"}`, true},
		{"old.pem", "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n" + body,
			true},
		{"release", "untrusted comment: x\nRWQAAEIy" + body, true},
		{"android/Upload.JKS", "", true},
		{"release.pub", "untrusted comment: minisign public key\nRWQf6LRC" + body, false},
		{"pem.lua", `if line == "` + label + `" then`, false},
	} {
		for _, allow := range []bool{false, true} {
			w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{AllowSecrets: allow})
			testkit.Must(t, w.AddBytes(test.name, []byte(test.content)))
			if _, err := w.Bytes(t.Context()); errors.Is(err, gamepak.ErrSecret) != (test.secret && !allow) {
				t.Errorf("%s, allowed %v: %v", test.name, allow, err)
			}
		}
	}
}
