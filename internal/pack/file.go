package pack

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec"
)

// windowSize is how much a small read brings in ahead of need.
const windowSize = 32 << 10

// A File is an open file of a pack. It can seek, and it uses bounded memory
// however large it is. It is safe across goroutines.
//
// Reading it from start to end checks its size and checksum, and the last read
// fails if they are wrong. A read of only a part depends on how the file is held:
//
//   - Stored: it is read in place, and not checked.
//   - Compressed, up to 4 MiB: the whole file is decoded once, and checked.
//   - Compressed, larger: the blocks that hold the part are decoded and checked,
//     in parallel if ReadAt is called on several goroutines.
//   - The same with no block table, as the engines' packers write it: the part is not
//     checked, and going forward decodes what is skipped. Going back resumes
//     from a nearby checkpoint in rayzr and fores, and from the start in rpak.
type File struct {
	record Record
	cursor atomic.Pointer[cursor] // if not nil, it is ahead of position

	mu        sync.Mutex
	position  int64
	window    []byte // the content at windowAt
	windowAt  int64
	memory    *buffer.Buffer // behind window, unless a cursor has used that
	tinyReads int            // in a row
	content   io.ReaderAt    // nil until it is needed
	sum       uint64         // of the first summed bytes
	summed    int64
	closed    bool
}

// OpenFile is [Archive.Open] for a file. It also takes an [Entry.Key].
func (a *Archive) OpenFile(name string) (*File, error) {
	r, err := Lookup(a, name)
	if err != nil {
		return nil, err
	}
	return r.newFile(), nil
}

func (r Record) newFile() *File { return &File{record: r, sum: r.Rules().Checksum.Seed} }

// Stat implements [fs.File].
func (f *File) Stat() (fs.FileInfo, error) { return f.record.archive.fileInfo(f.record.Entry), nil }

// Read implements [io.Reader].
func (f *File) Read(p []byte) (int, error) {
	if c := f.cursor.Load(); c != nil && c.read(p) {
		return len(p), nil
	}
	return f.readLocked(p)
}

func (f *File) readLocked(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopCursor()
	defer f.countRead(len(p))
	if skip := f.position - f.windowAt; skip >= 0 && skip < int64(len(f.window))-int64(len(p)) {
		f.position += int64(copy(p, f.window[skip:]))
		return len(p), nil
	}
	n, err := f.readAt(p, f.position, true)
	f.position += int64(n)
	if n > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, f.pathError("read", fs.ErrInvalid)
	}
	f.mu.Lock()
	content := f.concurrentContent()
	if content == nil {
		defer f.mu.Unlock()
		return f.readAt(p, off, f.record.Compressed)
	}
	f.mu.Unlock()
	n, err := content.ReadAt(p, off)
	if err != nil && err != io.EOF {
		return 0, f.record.wrapErr(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.check(p[:n], off); err != nil {
		return 0, f.record.wrapErr(err)
	}
	return n, err
}

// concurrentContent returns a reader of the content that needs no lock, or nil.
func (f *File) concurrentContent() io.ReaderAt {
	if f.closed || f.record.Size == 0 || f.isDecodedWhole() || f.openContent() != nil {
		return nil // readAt deals with each of these
	}
	if _, serial := f.content.(*codec.Stream); serial {
		return nil
	}
	return f.content
}

// Seek implements [io.Seeker]. It costs nothing until the next read.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopCursor()
	f.tinyReads = 0
	switch whence {
	case io.SeekCurrent:
		offset += f.position
	case io.SeekEnd:
		offset += f.record.Size
	}
	switch {
	case f.closed:
		return 0, f.pathError("seek", fs.ErrClosed)
	case offset < 0 || whence < io.SeekStart || whence > io.SeekEnd:
		return 0, f.pathError("seek", fs.ErrInvalid)
	}
	f.position = offset
	return offset, nil
}

// Close frees the file's memory.
func (f *File) Close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return f.pathError("close", fs.ErrClosed)
	}
	f.stopCursor()
	if decoder, ok := f.content.(io.Closer); ok {
		err = decoder.Close()
	}
	f.memory.Release()
	f.closed, f.memory, f.window, f.content = true, nil, nil, nil
	return err
}

func (f *File) pathError(op string, err error) error {
	return &fs.PathError{Op: op, Path: f.record.Path, Err: err}
}

func (f *File) readAt(p []byte, off int64, readAhead bool) (n int, err error) {
	size := f.record.Size
	if f.closed {
		return 0, f.pathError("read", fs.ErrClosed)
	}
	if size == 0 { // even an empty file has a payload and a checksum
		err = f.load(nil, 0)
	}
	for n < len(p) && err == nil {
		at := off + int64(n)
		if at >= size {
			return n, io.EOF
		}
		if skip := at - f.windowAt; skip >= 0 && skip < int64(len(f.window)) {
			n += copy(p[n:], f.window[skip:])
			continue
		}
		wanted := p[n : n+int(min(int64(len(p)-n), size-at))]
		windowAt, windowLen := at, int(min(windowSize, size-at))
		if f.isDecodedWhole() {
			windowAt, windowLen = 0, int(size)
		}
		if readAhead && len(wanted) < windowLen {
			err = f.moveWindow(windowAt, windowLen)
		} else if err = f.load(slices.Clip(wanted), at); err == nil {
			n += len(wanted)
		}
	}
	return n, err
}

// isDecodedWhole reports whether the file is compressed, and small enough to be held decoded.
func (f *File) isDecodedWhole() bool {
	return f.record.Compressed && max(f.record.Size, f.record.Stored) <= codec.MaxUnblocked
}

func (f *File) moveWindow(at int64, length int) error {
	f.memory.Release()
	f.memory, f.window = buffer.Get(length), nil
	if err := f.load(f.memory.Bytes, at); err != nil {
		return err
	}
	f.window, f.windowAt = f.memory.Bytes, at
	return nil
}

// load fills p with the content at off, and checks all that can be checked so far.
func (f *File) load(p []byte, off int64) error {
	r := f.record
	whole := int64(len(p)) == r.Size
	if whole && r.Stored <= maxInMemory {
		return r.readAll(p)
	}
	err := f.openContent()
	if _, inBlocks := f.content.(*codec.BlockReader); whole && inBlocks {
		return r.readAll(p) // on all cores
	}
	if err == nil {
		_, err = f.content.ReadAt(p, off)
	}
	if err = r.allowTrailing(err); err == nil {
		err = f.check(p, off)
	}
	return r.wrapErr(err)
}

// openContent sets f.content, if it is not set yet.
func (f *File) openContent() error {
	if f.content != nil {
		return nil
	}
	r := f.record
	switch blocks, err := r.Blocks(); {
	case err != nil:
		return err
	case blocks != nil:
		f.content = blocks.NewReader()
	case r.Compressed:
		f.content = r.decoder().NewStream(r.Payload(), r.Size)
	default:
		f.content = r.Payload()
	}
	return nil
}

// check adds p, the content at off, to the checksum if it continues what is
// summed. Once all of the file is summed, it fails if the checksum is wrong.
func (f *File) check(p []byte, off int64) error {
	if end := off + int64(len(p)); off <= f.summed && f.summed < end {
		f.sum, f.summed = f.record.Rules().Checksum.Update(f.sum, p[f.summed-off:]), end
	}
	if f.summed < f.record.Size {
		return nil
	}
	return f.record.checkSum(f.sum)
}
