package zipfile

import (
	"archive/zip"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"sync"

	"github.com/gamepak/gamepak/internal/packerr"
)

// file is an open member. Reading it from start to end checks its size and checksum; reading a part checks nothing.
type file struct {
	*io.SectionReader // over content; it supplies Read, ReadAt and Seek
	content           *content
}

func openFile(member *zip.File, source *io.SectionReader) (*file, error) {
	offset, err := member.DataOffset()
	if err != nil || offset < 0 {
		return nil, packerr.Damaged("its header is broken or lies outside the file")
	}
	size := int64(member.UncompressedSize64)
	c := &content{member: member}
	if member.Method == zip.Store {
		c.stored = io.NewSectionReader(source, offset, size)
	}
	return &file{io.NewSectionReader(c, 0, size), c}, nil
}

func (f *file) Stat() (fs.FileInfo, error) { return f.content.member.FileInfo(), nil }
func (f *file) Close() error               { return f.content.close() }

// content reads a member's decoded bytes at any offset, in constant memory. A stored member is read in place. In a
// compressed one, going forward decodes what is skipped, and going back starts again from the beginning.
type content struct {
	member *zip.File
	stored *io.SectionReader // nil if the member is compressed

	mu      sync.Mutex
	decoder io.ReadCloser
	decoded int64  // how much has been read from decoder
	sum     uint32 // of the first summed bytes
	summed  int64
	closed  bool
}

// ReadAt fills p, which must not reach past the end of the member.
func (c *content) ReadAt(p []byte, off int64) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.read(p, off)
	if err == nil {
		err = c.check(p, off)
	}
	if err != nil {
		return 0, &fs.PathError{Op: "read", Path: c.member.Name, Err: err}
	}
	return len(p), nil
}

func (c *content) read(p []byte, off int64) (err error) {
	switch {
	case c.closed:
		return fs.ErrClosed
	case c.stored != nil:
		_, err = c.stored.ReadAt(p, off)
	default:
		if err = c.decode(p, off); err != nil {
			c.closeDecoder()
		}
	}
	// A failure of the disk comes as a PathError. Any other is the decoder's verdict on the bytes.
	if _, fromDisk := errors.AsType[*fs.PathError](err); err == nil || fromDisk {
		return err
	}
	if errors.Is(err, io.EOF) {
		return packerr.Damaged("it is shorter than its header declares")
	}
	return packerr.Damaged("%w", err)
}

func (c *content) decode(p []byte, off int64) (err error) {
	if c.decoder == nil || off < c.decoded {
		c.closeDecoder()
		if c.decoder, err = c.member.Open(); err != nil {
			return err
		}
	}
	if off > c.decoded {
		if _, err := io.CopyN(io.Discard, c.decoder, off-c.decoded); err != nil {
			return err
		}
	}
	_, err = io.ReadFull(c.decoder, p)
	c.decoded = off + int64(len(p))
	return err
}

// check adds the bytes at off to the running checksum if they continue it, and compares it once it is complete.
func (c *content) check(p []byte, off int64) error {
	if end := off + int64(len(p)); off <= c.summed && c.summed < end {
		c.sum, c.summed = crc32.Update(c.sum, crc32.IEEETable, p[c.summed-off:]), end
	}
	if uint64(c.summed) == c.member.UncompressedSize64 && c.sum != c.member.CRC32 {
		return packerr.Damaged("its checksum is %08x, and its header declares %08x", c.sum, c.member.CRC32)
	}
	return nil
}

func (c *content) closeDecoder() {
	if c.decoder != nil {
		_ = c.decoder.Close() // it can only repeat the error of a read
	}
	c.decoder, c.decoded = nil, 0
}

func (c *content) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return &fs.PathError{Op: "close", Path: c.member.Name, Err: fs.ErrClosed}
	}
	c.closeDecoder()
	c.closed = true
	return nil
}
