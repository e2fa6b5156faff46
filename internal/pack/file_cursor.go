package pack

import "sync/atomic"

// A cursor serves reads from the rest of a File's window with one atomic
// operation each, where the File's lock takes two. It is for parsers that read
// a few bytes at a time.
type cursor struct {
	rest  []byte // never changes
	taken atomic.Int32
}

// A File starts a cursor after so many reads in a row, each of so many bytes at most.
const tinyReadStreak, tinyRead = 64, 64

// read fills p if it can, and reports whether it did.
func (c *cursor) read(p []byte) bool {
	at := c.taken.Load()
	if len(p) >= len(c.rest)-int(at) || !c.taken.CompareAndSwap(at, at+int32(len(p))) {
		return false
	}
	if len(p) == 1 {
		p[0] = c.rest[at]
	} else {
		copy(p, c.rest[at:])
	}
	return true
}

// countRead notes a read of n bytes, and starts a cursor if more tiny ones are likely. It needs the lock.
func (f *File) countRead(n int) {
	if n > tinyRead {
		f.tinyReads = 0
		return
	}
	f.tinyReads = min(f.tinyReads+1, tinyReadStreak)
	if skip := f.position - f.windowAt; f.tinyReads == tinyReadStreak && skip >= 0 && skip < int64(len(f.window)) {
		// A read may still be copying after the cursor has stopped, so the window must never be recycled.
		f.memory = nil
		f.cursor.Store(&cursor{rest: f.window[skip:]})
	}
}

// stopCursor ends the cursor, if there is one, and brings the position up to date. It needs the lock.
func (f *File) stopCursor() {
	if c := f.cursor.Load(); c != nil {
		f.cursor.Store(nil)
		f.position += int64(c.taken.Swap(int32(len(c.rest))))
	}
}
