package encode

import (
	"context"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/internal/format"
)

// Pack writes a whole pack of sources, which are sorted by path, to out.
func Pack(ctx context.Context, out io.WriterAt, sources []Source, o Options) (Result, error) {
	r := newRun(out, int64(o.Format.HeaderSize), sources, o)
	if err := r.writePayloads(ctx); err != nil {
		return Result{}, err
	}
	index := o.Format.EncodeIndex(r.Entries)
	if err := checkIndexSize(index); err != nil {
		return Result{}, err
	}
	var h format.Header
	h.Index, index = Index(index, r.Options)
	h.Index.Offset = r.out.at
	if _, err := r.out.Write(index); err != nil {
		return Result{}, err
	}
	h.PackHash = r.out.hash
	if _, err := out.WriteAt(o.Format.EncodeHeader(h, r.Entries), 0); err != nil {
		return Result{}, fmt.Errorf("write the header: %w", err)
	}
	return r.result(), nil
}

// Index encodes a decoded index by the format's rule, overwriting it. The
// extent that it returns lacks only the offset. o.Level must be set.
func Index(index []byte, o Options) (format.Entry, []byte) {
	e := format.Entry{Size: int64(len(index)), Stored: int64(len(index))}
	if o.Format.CompressedIndex && e.Size >= o.Format.MinCompressed {
		// An index is compressed on one core, and its long runs make the slow levels crawl for little gain.
		standard, _ := o.Format.Codec.Levels()
		e.Stored, e.Compressed = o.compressInPlace(index, min(o.Level, standard))
	}
	return e, index[:e.Stored]
}
