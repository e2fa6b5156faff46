// Package crashdisk is a [disk.FS] for tests that fails on cue and loses power.
//
// [EveryFault] runs a job with a fault at each of its operations in turn. For
// anything else, make a [Disk] with [New].
package crashdisk

import (
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/disk"
)

var (
	// ErrInjected is the cause of a failure that a test asked for.
	ErrInjected = errors.New("injected fault")
	// ErrFull is the cause of a write that found no room.
	ErrFull = errors.New("no space left on device")
)

// A Fault is a way in which an operation goes wrong.
type Fault string

// A write that fails in any of these ways still stores half of its bytes.
const (
	Glitch    Fault = "glitch"     // this operation fails, and the rest work
	FullDisk  Fault = "full disk"  // from here on, nothing can be written or created
	PowerLoss Fault = "power loss" // from here on, nothing can be changed at all
)

// A Disk is an in-memory file system that knows what has been synced.
// The operations that it counts, and can fail, are those that change or sync
// something. Its current directory is its root.
type Disk struct {
	disk.FS // what running programs see

	mu        sync.Mutex
	inodes    map[string]*inode // by current path
	ops       int
	written   int64
	fault     Fault
	faultAt   int
	refuseUse bool
}

// New returns an empty, healthy disk.
func New() *Disk {
	return &Disk{FS: disk.NewMemory(), inodes: map[string]*inode{"/": newDir()}, faultAt: math.MaxInt}
}

// FailAt makes the nth operation from now, counting from 0, meet a fault.
func (d *Disk) FailAt(n int, fault Fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faultAt, d.fault = d.ops+n, fault
}

// Heal cancels the fault, and reports whether it had struck.
func (d *Disk) Heal() (struck bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	struck = d.ops > d.faultAt
	d.faultAt = math.MaxInt
	return struck
}

// RefuseOpenFiles makes the disk, like Windows, fail with [disk.ErrInUse] to
// replace or remove a file that a reader has open.
func (d *Disk) RefuseOpenFiles() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refuseUse = true
}

// Written returns how many bytes have been written to files.
func (d *Disk) Written() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.written
}

// begin counts an operation and returns the fault that it meets, if any.
func (d *Disk) begin(op, path string, needsRoom bool) error {
	n := d.ops
	d.ops++
	switch {
	case n < d.faultAt:
	case d.fault == FullDisk && needsRoom:
		return &fs.PathError{Op: op, Path: path, Err: ErrFull}
	case d.fault == PowerLoss, d.fault == Glitch && n == d.faultAt:
		return &fs.PathError{Op: op, Path: path, Err: ErrInjected}
	}
	return nil
}

// key is the one spelling of a path.
func key(path string) string {
	return filepath.ToSlash(filepath.Join("/", path[len(filepath.VolumeName(path)):]))
}

// parent returns the directory that holds a path, and the path's name in it.
func (d *Disk) parent(path string) (*inode, string) {
	path = key(path)
	i := strings.LastIndexByte(path, '/')
	return d.inodes[path[:max(i, 1)]], path[i+1:]
}

func (d *Disk) link(path string, n *inode) {
	dir, name := d.parent(path)
	dir.unsyncedNames = append(dir.unsyncedNames, nameChange{to: name, node: n})
	d.inodes[key(path)] = n
}

func (d *Disk) unlink(path string) {
	dir, name := d.parent(path)
	dir.unsyncedNames = append(dir.unsyncedNames, nameChange{from: name})
	delete(d.inodes, key(path))
}

// Open implements [disk.FS].
func (d *Disk) Open(name string) (disk.ReadOnlyFile, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f, err := d.FS.Open(name)
	if err != nil {
		return nil, err
	}
	n := d.inodes[key(name)]
	n.readers++
	return &file{File: f.(disk.File), disk: d, node: n, path: name, reader: true}, nil
}

// Create implements [disk.FS].
func (d *Disk) Create(name string, perm fs.FileMode) (disk.File, error) {
	return d.openWriter(name, perm, func() (disk.File, error) { return d.FS.Create(name, perm) })
}

// Edit implements [disk.FS].
func (d *Disk) Edit(name string) (disk.File, error) {
	return d.openWriter(name, 0o666, func() (disk.File, error) { return d.FS.Edit(name) })
}

func (d *Disk) openWriter(name string, perm fs.FileMode, open func() (disk.File, error)) (disk.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	isNew := d.inodes[key(name)] == nil
	if err := d.begin("open", name, isNew); err != nil {
		return nil, err
	}
	f, err := open()
	if err != nil {
		return nil, err
	}
	if isNew {
		d.link(name, &inode{perm: perm})
	}
	return &file{File: f, disk: d, node: d.inodes[key(name)], path: name}, nil
}

// Mkdir implements [disk.FS].
func (d *Disk) Mkdir(dir string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.begin("mkdir", dir, true); err != nil {
		return err
	}
	if err := d.FS.Mkdir(dir); err != nil {
		return err
	}
	d.link(dir, newDir())
	return nil
}

// beginUnlink is begin for an operation that takes a name from its file.
func (d *Disk) beginUnlink(op, name string) error {
	if n := d.inodes[key(name)]; d.refuseUse && n != nil && n.readers > 0 {
		return &fs.PathError{Op: op, Path: name, Err: disk.ErrInUse}
	}
	return d.begin(op, name, false)
}

// Rename implements [disk.FS]. Between directories, a power loss may keep
// either half of it.
func (d *Disk) Rename(oldName, newName string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.beginUnlink("replace", newName); err != nil {
		return err
	}
	if err := d.FS.Rename(oldName, newName); err != nil {
		return err
	}
	n := d.inodes[key(oldName)]
	fromDir, from := d.parent(oldName)
	toDir, to := d.parent(newName)
	if fromDir != toDir {
		d.unlink(oldName)
		d.link(newName, n)
		return nil
	}
	toDir.unsyncedNames = append(toDir.unsyncedNames, nameChange{from, to, n})
	delete(d.inodes, key(oldName))
	d.inodes[key(newName)] = n
	return nil
}

// Remove implements [disk.FS].
func (d *Disk) Remove(name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.beginUnlink("remove", name); err != nil {
		return err
	}
	if err := d.FS.Remove(name); err != nil {
		return err
	}
	d.unlink(name)
	return nil
}

// SyncDir implements [disk.FS].
func (d *Disk) SyncDir(dir string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.begin("sync", dir, false); err != nil {
		return err
	}
	if err := d.FS.SyncDir(dir); err != nil {
		return err
	}
	d.inodes[key(dir)].sync()
	return nil
}

type file struct {
	disk.File
	disk   *Disk
	node   *inode
	path   string
	reader bool
}

func (f *file) WriteAt(p []byte, off int64) (int, error) {
	d := f.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	fault := d.begin("write", f.path, true)
	if fault != nil {
		if d.ops-1 > d.faultAt {
			return 0, fault
		}
		p = p[:len(p)/2]
	}
	n, err := f.File.WriteAt(p, off)
	if n > 0 {
		d.written += int64(n)
		f.node.unsyncedData = append(f.node.unsyncedData, dataChange{int(off), append([]byte{}, p...)})
	}
	return n, errors.Join(fault, err)
}

func (f *file) Truncate(size int64) error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if err := f.disk.begin("truncate", f.path, false); err != nil {
		return err
	}
	if err := f.File.Truncate(size); err != nil {
		return err
	}
	f.node.unsyncedData = append(f.node.unsyncedData, dataChange{off: int(size)})
	return nil
}

func (f *file) Sync() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if err := f.disk.begin("sync", f.path, false); err != nil {
		return err
	}
	if err := f.File.Sync(); err != nil {
		return err
	}
	f.node.sync()
	return nil
}

func (f *file) Close() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	err := f.File.Close()
	if err == nil && f.reader {
		f.node.readers--
	}
	return err
}
