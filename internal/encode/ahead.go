package encode

import (
	"context"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
)

const (
	// budgetPerCore is how much content may wait in memory to be written. It lets
	// the other cores go on while one is busy with a slow file.
	budgetPerCore = 8 << 20
	// A file keeps the cores busy by itself if it has this many blocks for each, or in all.
	blocksPerCore, blocksInAll = 2, 16
)

func (r *run) blockSize() int64 { return int64(r.Format.Codec.BlockSize(r.Level)) }

// aheadLimit is the size up to which a large file is compressed into memory, before the files ahead of it are written.
// It may depend on the cores, since the payload is the same either way.
func (r *run) aheadLimit() int64 {
	return r.blockSize() * int64(min(blocksPerCore*r.cores, blocksInAll))
}

// memoryBudget is how much memory all waiting batches may take.
func (r *run) memoryBudget() int64 {
	return int64(r.cores) * max(budgetPerCore, blocksPerCore*r.blockSize())
}

// weight is how much memory b may take while it waits. A file that is streamed takes none.
func (r *run) weight(b *batch) int64 {
	if b.isLarge() && b.size > r.aheadLimit() {
		return 0
	}
	return b.size
}

// coresFor returns the number of threads for a file that is compressed ahead, in proportion to
// its part of the bytes in flight.
func (r *run) coresFor(size int64) int {
	inFlight := min(r.size, r.memoryBudget())
	return max(2, min(r.cores, int((int64(r.cores)*size+inFlight-1)/inFlight)))
}

// compressAhead compresses source i into its plan, and drops the result if it saves too little.
func (r *run) compressAhead(ctx context.Context, i int, p *plan) error {
	p.ahead = &pagedBuffer{}
	err := r.compressLarge(ctx, i, r.coresFor(r.sources[i].Size), r.reporter(p), newOutput(p.ahead, 0, false))
	if !r.Entries[i].Compressed {
		p.ahead.release()
		p.ahead, p.compress = nil, false
	}
	return err
}

// A pagedBuffer is output in memory, in pages that small batches can use again.
type pagedBuffer struct{ pages []*buffer.Buffer }

// WriteAt appends, since an output only ever writes at the end.
func (h *pagedBuffer) WriteAt(p []byte, at int64) (int, error) {
	const pageSize = 1 << 20
	for rest := p; len(rest) > 0; {
		if at%pageSize == 0 {
			h.pages = append(h.pages, buffer.Get(pageSize))
		}
		last, filled := h.pages[len(h.pages)-1], int(at%pageSize)
		n := copy(last.Bytes[filled:pageSize], rest)
		last.Bytes, rest, at = last.Bytes[:filled+n], rest[n:], at+int64(n)
	}
	return len(p), nil
}

func (h *pagedBuffer) writeTo(w io.Writer) error {
	for _, page := range h.pages {
		if _, err := w.Write(page.Bytes); err != nil {
			return err
		}
	}
	return nil
}

// release frees the memory. A nil h is ignored.
func (h *pagedBuffer) release() {
	if h == nil {
		return
	}
	for _, page := range h.pages {
		page.Release()
	}
	h.pages = nil
}
