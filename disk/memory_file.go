package disk

import (
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"sync"
	"time"
)

// A memoryFile is a handle on a node.
type memoryFile struct {
	mu     *sync.RWMutex
	node   *node
	path   string
	writer bool
	closed bool
}

// check returns an error if op is not allowed on f at this offset.
func (f *memoryFile) check(op string, off int64, writes bool) error {
	var err error
	switch {
	case f.closed:
		err = fs.ErrClosed
	case writes && !f.writer:
		err = fs.ErrPermission
	case off < 0 || writes && off > math.MaxInt:
		err = fs.ErrInvalid
	default:
		return nil
	}
	return &fs.PathError{Op: op, Path: f.path, Err: err}
}

func (f *memoryFile) ReadAt(p []byte, off int64) (int, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if err := f.check("read", off, false); err != nil {
		return 0, err
	}
	n := copy(p, f.node.data[min(off, int64(len(f.node.data))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *memoryFile) WriteAt(p []byte, off int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.check("write", off, true); err != nil || len(p) == 0 {
		return 0, err
	}
	f.node.resize(max(len(f.node.data), int(off)+len(p)))
	return copy(f.node.data[off:], p), nil
}

func (f *memoryFile) Truncate(size int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.check("truncate", size, true); err != nil {
		return err
	}
	f.node.resize(int(size))
	return nil
}

func (f *memoryFile) Sync() error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.check("sync", 0, false)
}

func (f *memoryFile) Stat() (fs.FileInfo, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if err := f.check("stat", 0, false); err != nil {
		return nil, err
	}
	return f.node.stat(filepath.Base(f.path)), nil
}

func (f *memoryFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.check("close", 0, false); err != nil {
		return err
	}
	f.closed = true
	if f.writer {
		f.node.locked = false
	}
	return nil
}

// resize also marks the node as changed. The time always advances, even under
// a browser's coarse clock, since callers detect changes by it.
func (n *node) resize(size int) {
	if size <= len(n.data) {
		n.data = n.data[:size]
	} else {
		n.data = append(n.data, make([]byte, size-len(n.data))...)
	}
	n.modTime = n.modTime.Add(max(time.Since(n.modTime), time.Nanosecond))
}

func (n *node) stat(name string) fs.FileInfo {
	return nodeInfo{n, name, int64(len(n.data)), n.mode, n.modTime}
}

// A nodeInfo describes a node at one moment.
type nodeInfo struct {
	node    *node
	name    string
	size    int64
	mode    fs.FileMode
	modTime time.Time
}

func (i nodeInfo) Name() string       { return i.name }
func (i nodeInfo) Size() int64        { return i.size }
func (i nodeInfo) Mode() fs.FileMode  { return i.mode }
func (i nodeInfo) ModTime() time.Time { return i.modTime }
func (i nodeInfo) IsDir() bool        { return i.mode.IsDir() }
func (i nodeInfo) Sys() any           { return i.node }
