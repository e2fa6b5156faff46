package encode

import (
	"context"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
)

const (
	// roomPerCore is how much content may wait in memory for its turn. It lets
	// the other cores go on while one is busy with a slow file.
	roomPerCore = 8 << 20
	// A file keeps the cores busy by itself if it has this many pieces for each, or in all.
	piecesPerCore, piecesInAll = 2, 16
	// aheadCores is few because many such files are at work at once.
	aheadCores = 2
)

// aheadLimit is the size up to which a large file is compressed before its turn.
// It may depend on the cores, since the payload is the same either way.
func (r *run) aheadLimit() int64 {
	return r.Format.Codec.PieceSize(r.Level) * int64(min(piecesPerCore*r.cores, piecesInAll))
}

// room is how much memory all waiting batches may take.
func (r *run) room() int64 {
	return int64(r.cores) * max(roomPerCore, piecesPerCore*r.Format.Codec.PieceSize(r.Level))
}

// weight is how much memory b may take while it waits.
func (r *run) weight(b *batch) int64 {
	if b.isLarge() && b.size > r.aheadLimit() {
		return 0
	}
	return b.size
}

// compressAhead compresses source i into its plan, unless that does not pay.
func (r *run) compressAhead(ctx context.Context, i int, p *plan) error {
	p.ahead = &held{}
	err := r.compressLarge(ctx, i, p.level, aheadCores, nil, newOutput(p.ahead, 0, false))
	if !r.Entries[i].Compressed {
		p.ahead.release()
		p.ahead, p.compress = nil, false
	}
	return err
}

// held is output in memory, in pieces that small batches can use again.
type held struct{ pieces []*buffer.Buffer }

// WriteAt appends, which is all that an output asks for.
func (h *held) WriteAt(p []byte, at int64) (int, error) {
	const pieceSize = 1 << 20
	for rest := p; len(rest) > 0; {
		if at%pieceSize == 0 {
			h.pieces = append(h.pieces, buffer.Get(pieceSize))
		}
		last, filled := h.pieces[len(h.pieces)-1], int(at%pieceSize)
		n := copy(last.Bytes[filled:pieceSize], rest)
		last.Bytes, rest, at = last.Bytes[:filled+n], rest[n:], at+int64(n)
	}
	return len(p), nil
}

func (h *held) writeTo(w io.Writer) error {
	for _, piece := range h.pieces {
		if _, err := w.Write(piece.Bytes); err != nil {
			return err
		}
	}
	return nil
}

// release frees the memory. A nil h is ignored.
func (h *held) release() {
	if h == nil {
		return
	}
	for _, piece := range h.pieces {
		piece.Release()
	}
	h.pieces = nil
}
