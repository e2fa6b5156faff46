package encode

import (
	"context"
	"io"

	"github.com/gamepak/gamepak/internal/format"
)

// An Update lists the files of a pack's next version, in order of path. Some
// keep a payload that the pack has, and the payloads of the others are appended.
type Update struct {
	Entries   []format.Entry // those of Missing have only a path until it is written
	Missing   []Source
	positions []int // of each of Missing in Entries
}

// Keep adds a file that has the payload of old.
func (u *Update) Keep(path string, old format.Entry) {
	old.Path = path
	u.Entries = append(u.Entries, old)
}

// Add adds a file whose payload is to be appended.
func (u *Update) Add(s Source) {
	u.Missing, u.positions = append(u.Missing, s), append(u.positions, len(u.Entries))
	u.Entries = append(u.Entries, format.Entry{Path: s.Path})
}

// WritePayloads writes the missing payloads to out from start on, and returns where
// they end. It completes their entries, whose Source becomes part.
func (u *Update) WritePayloads(
	ctx context.Context, out io.WriterAt, start int64, part uint32, o Options,
) (end int64, err error) {
	written, err := Payloads(ctx, out, start, u.Missing, o)
	if err != nil {
		return 0, err
	}
	for i, e := range written.Entries {
		e.Source = part
		u.Entries[u.positions[i]] = e
	}
	return written.End, nil
}
