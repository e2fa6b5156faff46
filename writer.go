package gamepak

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pairfile"
	"github.com/gamepak/gamepak/internal/progress"
	"github.com/gamepak/gamepak/internal/tree/glob"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// WriteOptions are the settings of a [Writer]. The zero value follows the format's engine.
type WriteOptions struct {
	// Level is the compression level: 1 to 22 for rpak (default 3), and 1 to 10
	// for rayzr and fores (default 6).
	Level int
	// MinGain is, for fores, the percentage that compression must save
	// (default 5). At 100 nothing is compressed; a negative one takes any saving.
	MinGain int
	// Store holds patterns, in the syntax of [FolderOptions.Include], of files
	// to keep uncompressed. Seeking in those costs nothing.
	Store []string
	// StoreIf, if set, picks further files to keep uncompressed, by their exact names.
	StoreIf func(name string) bool
	// Reuse is an earlier pack. A file whose content is the same there keeps that
	// pack's payload, whatever its level, and is not compressed again.
	Reuse *Archive
	// Recompress encodes the compressed files of other packs anew. Otherwise
	// their payloads are copied where the codec and the format's rule allow.
	Recompress bool
	// CompressStored applies the format's rule to files that another pack holds
	// uncompressed. Otherwise they stay so, and seeking in them stays free.
	CompressStored bool
	// RawKeys lets an rpak or rayzr hold names such as "a/../b.png", which only
	// clean to a path inside the root.
	RawKeys bool
	// AllowSecrets packs private keys and keystores, which are otherwise an [ErrSecret].
	AllowSecrets bool
	// Strict turns the warnings of the [Summary] into an error, which leaves no output.
	Strict bool
	// AppendTo is the path of a program. The output is then an executable copy of
	// it with the rpak or rayzr appended, in place of any pack that it had. The
	// output may be the program itself. A program signed with a certificate is refused.
	AppendTo string
	// Force lets WriteFile replace a file that is no pack, which is otherwise an [ErrWouldReplace].
	Force bool

	Progress func(Progress)
	Disk     disk.FS // where WriteFile writes; nil for the operating system
}

// A Writer builds a pack. Adding a file only records where it is, and a later
// addition replaces an earlier one of the same name. [Writer.WriteFile] or
// [Writer.Bytes] then reads and compresses on all cores, in bounded memory.
//
// Equal content is stored once. The same files and options always give the same
// bytes. A Writer is for one goroutine at a time. After a cancelled write at one
// of the highest levels, the pieces in hand still finish in the background.
type Writer struct {
	format   Format
	options  WriteOptions
	sources  []encode.Source
	spool    spool
	warnings []string // about what was added
}

// A Summary describes a pack that was written.
type Summary struct {
	Format   Format   `json:"format"`
	Files    int      `json:"files"`
	Size     int64    `json:"size"` // of all files, decoded
	PackSize int64    `json:"pack_size"`
	HostSize int64    `json:"host_size,omitempty"` // what the output holds besides the pack; see WriteOptions.AppendTo
	Shared   int      `json:"shared"`              // files whose content another file had already stored
	Copied   int      `json:"copied"`              // compressed payloads taken from another pack as they were
	Warnings []string `json:"warnings,omitempty"`
}

// NewWriter starts an empty pack.
func NewWriter(f Format, o WriteOptions) *Writer { return &Writer{format: f, options: o} }

// WriteFile writes the pack beside path, syncs it and renames it into place. If
// it fails, whatever was at path is untouched. Writing to X.fores, in any format,
// also retires X.patch.fores, for which it waits until no other writer holds the folder.
func (w *Writer) WriteFile(ctx context.Context, path string) (Summary, error) {
	if err := pairfile.CheckBaseName(path); err != nil {
		return Summary{}, err
	}
	if err := w.checkReplaceable(path); err != nil {
		return Summary{}, err
	}
	perm := fs.FileMode(0o666)
	if w.options.AppendTo != "" {
		perm = 0o777
	}
	out, err := disk.Replace(disk.OrOS(w.options.Disk), path, perm)
	if err != nil {
		return Summary{}, err
	}
	defer out.Close()
	summary, err := w.write(ctx, out)
	if err == nil {
		err = out.Truncate(summary.HostSize + summary.PackSize)
	}
	if err == nil {
		err = pairfile.Commit(ctx, disk.OrOS(w.options.Disk), path, out)
	}
	if err != nil {
		return Summary{}, err
	}
	return summary, nil
}

// Bytes returns the pack.
func (w *Writer) Bytes(ctx context.Context) ([]byte, error) {
	var out growingBytes
	summary, err := w.write(ctx, &out)
	if err != nil {
		return nil, err
	}
	return out[:summary.HostSize+summary.PackSize], nil
}

type growingBytes []byte

func (g *growingBytes) WriteAt(p []byte, off int64) (int, error) {
	if missing := int(off) + len(p) - len(*g); missing > 0 {
		*g = slices.Grow(*g, missing)[:int(off)+len(p)]
	}
	return copy((*g)[off:], p), nil
}

// write writes the output from offset 0 of out. Stray bytes may follow its end.
func (w *Writer) write(ctx context.Context, out io.WriterAt) (summary Summary, err error) {
	if w.options.AppendTo == "" {
		summary, err = w.writePack(ctx, out)
	} else if err = w.options.Check(w.format); err == nil {
		summary, err = w.writeProgram(ctx, out)
	}
	if err == nil && w.options.Strict && len(summary.Warnings) > 0 {
		return Summary{}, fmt.Errorf("a strict build stops at this warning: %s", summary.Warnings[0])
	}
	return summary, err
}

func (w *Writer) writePack(ctx context.Context, out io.WriterAt) (Summary, error) {
	job, err := w.Job()
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Format: w.format, Files: job.Files}
	for i := range job.Sources {
		summary.Size += job.Sources[i].Size
	}
	job.Options.Progress = progress.Counter(w.options.Progress, "pack", summary.Size)
	result, err := encode.Pack(ctx, out, job.Sources, job.Options)
	summary.PackSize, summary.Shared, summary.Copied, summary.Warnings = result.End, result.Shared, result.Copied, job.Warnings()
	return summary, err
}

// Job returns the checked files and settings in the encoder's own terms. It is
// how package patch writes by the rules of a pack, and is of no use elsewhere.
func (w *Writer) Job() (encode.Job, error) {
	o, err := w.encodeOptions()
	if err != nil {
		return encode.Job{}, err
	}
	w.sources = latestByPath(w.sources, func(s *encode.Source) string { return s.Path })
	if limits := (format.Limits{}).OrDefaults(); len(w.sources) > limits.MaxEntries() {
		return encode.Job{}, fmt.Errorf("%d files are more than the %d that a reader takes; split them over several packs", len(w.sources), limits.MaxEntries())
	}
	served := w.servedNames()
	var nesting names.Nesting
	for _, name := range served {
		if file, found := nesting.Next(name); found {
			return encode.Job{}, fmt.Errorf("%q is both a file and the folder of %q; rename one", file, name)
		}
	}
	added := w.warnings
	store, _ := glob.New(w.options.Store) // encodeOptions has accepted them
	warnings := sync.OnceValue(func() []string {
		all := slices.Values(served)
		return slices.Concat(added, glob.Warnings("store", store.Unmatched(all)), names.Unportable(all))
	})
	go warnings()
	return encode.Job{Sources: w.sources, Options: o, Files: len(served), Warnings: warnings}, nil
}

// servedNames returns the sorted names under which a reader will find the sources.
func (w *Writer) servedNames() []string {
	served := make([]string, len(w.sources))
	for i := range w.sources {
		served[i], _ = names.Clean(w.sources[i].Path)
	}
	slices.Sort(served)
	return slices.Compact(served)
}

// Check reports what is wrong with the options for a format, as writing would.
func (o WriteOptions) Check(f Format) error {
	_, err := NewWriter(f, o).encodeOptions()
	return err
}

func (w *Writer) encodeOptions() (o encode.Options, err error) {
	if o.Format, err = w.format.rules(); err != nil {
		return o, err
	}
	o.Level, o.Gain = w.options.Level, max(0, cmp.Or(w.options.MinGain, o.Format.DefaultGain))
	switch _, highest := o.Format.Codec.Levels(); {
	case o.Level < 0 || o.Level > highest:
		return o, fmt.Errorf("level %d is out of range: %s takes 1 to %d", o.Level, w.format, highest)
	case w.options.MinGain != 0 && o.Format.DefaultGain == 0:
		return o, fmt.Errorf("%s has no minimum gain: it compresses whatever shrinks", w.format)
	case w.options.AppendTo != "" && appendStyles[w.format] == 0:
		return o, fmt.Errorf("%s has no single-file form; append an rpak or a rayzr, or ship the pack beside the program", w.format)
	case o.Gain > 100:
		return o, fmt.Errorf("a minimum gain of %d%% is more than 100%%", o.Gain)
	}
	store, err := glob.New(w.options.Store)
	o.Store = store.Covers
	if storeIf := w.options.StoreIf; storeIf != nil {
		o.Store = func(name string) bool { return storeIf(name) || store.Covers(name) }
	}
	o.Inspect = w.inspector
	if w.options.Reuse != nil {
		o.Earlier = w.options.Reuse.offers(o.Format)
	}
	return o, err
}

// offers returns a function that picks the payload of a most likely to hold a source's content.
func (a *Archive) offers(target *format.Format) func(*encode.Source, uint64) *encode.Payload {
	type content struct {
		size int64
		sum  uint64
	}
	byContent := map[content]*format.Entry{}
	if a.rules.Checksum == target.Checksum {
		for e := range a.stored() {
			byContent[content{e.Size, e.Sum}] = e
		}
	}
	return func(s *encode.Source, sum uint64) *encode.Payload {
		e := a.byKey(s.Path)
		if e == nil || e.Size != s.Size || a.rules.Checksum == target.Checksum && !a.rules.Matches(e, sum) {
			e = byContent[content{s.Size, sum}]
		}
		if e == nil {
			return nil
		}
		return a.asPayload(e)
	}
}
