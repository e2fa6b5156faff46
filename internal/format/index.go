package format

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/packerr"
)

// An index that is larger than screenSize and compressed more than screenRatio
// to one is screened before memory is spent on it. The checksums in a real index
// keep its ratio lower, unless most files have the same content.
const (
	screenSize  = 1 << 20
	screenRatio = 32
)

// CheckIndexSize refuses an index that is larger than the limit.
func (l *Limits) CheckIndexSize(extent *Entry) error {
	if size := max(extent.Size, extent.Stored); size > l.IndexSize {
		return packerr.Limit("its index takes %d bytes, and the limit is %d", size, l.IndexSize)
	}
	return nil
}

// ReadIndex decodes the index at extent, which [Format.CheckEntry] has passed.
// If it is large and highly compressed, screen checks it as a stream first.
func (f *Format) ReadIndex(
	file io.ReaderAt, extent *Entry, limits Limits, screen func(*bufio.Reader) error,
) ([]byte, error) {
	if err := limits.CheckIndexSize(extent); err != nil {
		return nil, err
	}
	stored := io.NewSectionReader(file, extent.Offset, extent.Stored)
	if extent.Size > screenSize && extent.Size/screenRatio > extent.Stored {
		stream := f.Codec.NewStream(stored, extent.Size)
		defer stream.Close()
		if err := screen(bufio.NewReaderSize(io.NewSectionReader(stream, 0, extent.Size), 64<<10)); err != nil {
			return nil, indexError(err)
		}
	}
	index := buffer.Make[byte](int(extent.Size) + buffer.Slack)[:extent.Size]
	if !extent.Compressed {
		_, err := io.ReadFull(stored, index)
		return index, indexError(err)
	}
	payload := buffer.Get(int(extent.Stored))
	defer payload.Release()
	if _, err := io.ReadFull(stored, payload.Bytes); err != nil {
		return nil, indexError(err)
	}
	return index, indexError(f.Codec.Decode(index, payload.Bytes))
}

func indexError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return packerr.Damaged("the index is cut short")
	}
	return fmt.Errorf("index: %w", err)
}
