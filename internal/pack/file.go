package pack

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec"
)

const (
	// windowSize is how much a small read brings in ahead of need.
	windowSize = 32 << 10
	// maxDecodedWhole is the largest compressed file that an open File holds decoded.
	maxDecodedWhole = 2 << 20
)

// A File is an open file of a pack. It can seek, and it uses bounded memory
// however large it is. It is safe across goroutines.
//
// Reading it from start to end checks its size and checksum, and the last read
// fails if they are wrong. Reading only part of it checks nothing.
//
// In a compressed file over 2 MiB, going forward decodes what is skipped. Going
// back resumes from a nearby checkpoint in rayzr and fores, and from the start
// in rpak.
type File struct {
	record Record

	mu       sync.Mutex
	position int64
	window   []byte // the content at windowAt
	windowAt int64
	memory   *buffer.Buffer // behind window
	stream   *codec.Stream
	sum      uint64 // of the first summed bytes
	summed   int64
	closed   bool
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
	f.mu.Lock()
	if skip := f.position - f.windowAt; skip >= 0 && skip < int64(len(f.window))-int64(len(p)) {
		// Parsers that read a few bytes at a time spend their time here.
		f.position += int64(copy(p, f.window[skip:]))
		f.mu.Unlock()
		return len(p), nil
	}
	defer f.mu.Unlock()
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
	defer f.mu.Unlock()
	return f.readAt(p, off, f.record.Compressed)
}

// Seek implements [io.Seeker]. It costs nothing until the next read.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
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
	if f.stream != nil {
		err = f.stream.Close()
	}
	f.memory.Release()
	f.closed, f.memory, f.window, f.stream = true, nil, nil, nil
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
		if f.record.Compressed && max(size, f.record.Stored) <= maxDecodedWhole {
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
func (f *File) load(p []byte, off int64) (err error) {
	r := f.record
	switch {
	case int64(len(p)) == r.Size && r.Stored <= maxInMemory:
		return r.readAll(p)
	case !r.Compressed:
		_, err = r.part().ReadAt(p, r.Offset+off)
	default:
		if f.stream == nil {
			f.stream = r.Rules().Codec.NewStream(r.Payload(), r.Size)
		}
		_, err = f.stream.ReadAt(p, off)
		err = r.allowTrailing(err)
	}
	if end := off + int64(len(p)); err == nil && off <= f.summed && f.summed < end {
		f.sum, f.summed = r.Rules().Checksum.Update(f.sum, p[f.summed-off:]), end
	}
	if err == nil && f.summed == r.Size {
		err = r.checkSum(f.sum)
	}
	return r.wrapErr(err)
}
