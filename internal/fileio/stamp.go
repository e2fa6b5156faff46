package fileio

import (
	"io/fs"
	"time"
)

// A Stamp is what the file system says of one version of a file. Times are in Unix nanoseconds.
type Stamp struct {
	Size    int64
	ModTime int64
	// ChangeTime and Inode reveal an edit that keeps the size and restores ModTime. They are zero on Windows.
	ChangeTime int64
	Inode      uint64
}

// StampOf returns the stamp of a file on disk.
func StampOf(info fs.FileInfo) Stamp {
	s := Stamp{Size: info.Size(), ModTime: info.ModTime().UnixNano()}
	s.ChangeTime, s.Inode = changeTimeAndInode(info)
	return s
}

// Settled reports whether any edit after the given moment must change the stamp. That
// is not so while the file system's clock may still be in the tick of the last edit.
func (s Stamp) Settled(at time.Time) bool {
	const (
		fineTick   = 50 * time.Millisecond // more than a timer interrupt on any system
		coarseTick = 2*time.Second + fineTick
	)
	latest, tick := max(s.ModTime, s.ChangeTime), fineTick
	if latest%int64(10*time.Millisecond) == 0 { // as on FAT, exFAT and HFS+
		tick = coarseTick
	}
	return latest != 0 && latest < at.Add(-tick).UnixNano()
}
