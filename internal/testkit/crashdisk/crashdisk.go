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
	FullDisk  Fault = "full disk"  // from here on, no file can grow or be created
	PowerLoss Fault = "power loss" // from here on, nothing can be changed at all
)

// A Disk is an in-memory file system that knows what has been synced.
// The operations that it counts, and can fail, are those that change or sync
// something. Its current directory is its root.
type Disk struct {
	disk.FS // what running programs see

	mu        sync.Mutex
	inodes    map[any]*inode // by the Sys of their FileInfo
	ops       int
	written   int64
	fault     Fault
	faultAt   int
	refuseUse bool
}

// New returns an empty, healthy disk.
func New() *Disk {
	d := &Disk{FS: disk.NewMemory(), faultAt: math.MaxInt}
	root, err := d.Stat("/")
	must(err)
	d.inodes = map[any]*inode{root.Sys(): newDir()}
	return d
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
// move, replace or remove a file that a reader has open.
func (d *Disk) RefuseOpenFiles() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refuseUse = true
}

// Execute makes a file behave as a running program does on Windows, until stop is
// called: it can be moved, but not replaced or removed.
func (d *Disk) Execute(name string) (stop func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.target(name)
	n.running = true
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		n.running = false
	}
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

// target returns the inode that a path leads to, or nil.
func (d *Disk) target(path string) *inode { return d.inodeOf(d.Stat(path)) }

// entry is like target, but does not follow a link at the path's end.
func (d *Disk) entry(path string) *inode { return d.inodeOf(d.Lstat(path)) }

func (d *Disk) inodeOf(info fs.FileInfo, err error) *inode {
	if err != nil {
		return nil
	}
	return d.inodes[info.Sys()]
}

// change notes an unsynced change to the directory that holds a path.
func (d *Disk) change(path string, c nameChange) {
	dir := d.target(filepath.Dir(path))
	dir.unsyncedNames = append(dir.unsyncedNames, c)
}

// link makes n the inode of a path that has just been created.
func (d *Disk) link(path string, n *inode) {
	info, err := d.Lstat(path)
	must(err)
	d.inodes[info.Sys()] = n
	d.change(path, nameChange{to: filepath.Base(path), node: n})
}

// Open implements [disk.FS].
func (d *Disk) Open(name string) (disk.ReadOnlyFile, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f, err := d.FS.Open(name)
	if err != nil {
		return nil, err
	}
	n := d.target(name)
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
	isNew := d.target(name) == nil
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
	return &file{File: f, disk: d, node: d.target(name), path: name}, nil
}

// operate counts an operation, and carries it out unless it meets a fault.
func (d *Disk) operate(op, path string, needsRoom bool, do func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.begin(op, path, needsRoom); err != nil {
		return err
	}
	return do()
}

// Mkdir implements [disk.FS].
func (d *Disk) Mkdir(dir string) error {
	return d.operate("mkdir", dir, true, func() (err error) {
		if err = d.FS.Mkdir(dir); err == nil {
			d.link(filepath.Clean(dir), newDir())
		}
		return err
	})
}

// Symlink implements [disk.FS].
func (d *Disk) Symlink(target, name string) error {
	return d.operate("symlink", name, true, func() (err error) {
		if err = d.FS.Symlink(target, name); err == nil {
			d.link(name, &inode{linkTarget: target})
		}
		return err
	})
}

// Chmod implements [disk.FS].
func (d *Disk) Chmod(name string, perm fs.FileMode) error {
	return d.operate("chmod", name, false, func() (err error) {
		if err = d.FS.Chmod(name, perm); err == nil {
			d.target(name).unsyncedPerm = perm
		}
		return err
	})
}

// checkUse fails if name is open and the disk refuses such files, or if a running program would lose it.
func (d *Disk) checkUse(op, name string, deletes bool) error {
	if n := d.entry(name); n != nil && (d.refuseUse && n.readers > 0 || deletes && n.running) {
		return &fs.PathError{Op: op, Path: name, Err: disk.ErrInUse}
	}
	return nil
}

// Rename implements [disk.FS]. As in a file system with a journal, a power loss keeps
// all of it or none, and syncing either directory makes it durable.
func (d *Disk) Rename(oldName, newName string) error {
	return d.operate("rename", newName, false, func() error {
		err := errors.Join(d.checkUse("rename", oldName, false), d.checkUse("replace", newName, oldName != newName))
		if err == nil {
			err = d.FS.Rename(oldName, newName)
		}
		if err == nil && oldName != newName {
			both := new(rename)
			d.change(oldName, nameChange{from: filepath.Base(oldName), rename: both})
			d.change(newName, nameChange{to: filepath.Base(newName), node: d.entry(newName), rename: both})
		}
		return err
	})
}

// Remove implements [disk.FS].
func (d *Disk) Remove(name string) error {
	return d.operate("remove", name, false, func() error {
		err := d.checkUse("remove", name, true)
		if err == nil {
			err = d.FS.Remove(name)
		}
		if err == nil {
			d.change(filepath.Clean(name), nameChange{from: filepath.Base(name)})
		}
		return err
	})
}

// SyncDir implements [disk.FS].
func (d *Disk) SyncDir(dir string) error { return d.SyncAll([]string{dir}) }

// SyncAll implements [disk.FS]. It syncs nothing but what is named.
func (d *Disk) SyncAll(names []string) error {
	return d.operate("sync", strings.Join(names, ", "), false, func() error {
		if err := d.FS.SyncAll(names); err != nil {
			return err
		}
		for _, name := range names {
			d.target(name).sync()
		}
		return nil
	})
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
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	fault := d.begin("write", f.path, off+int64(len(p)) > info.Size())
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
