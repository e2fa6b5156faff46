// Package store is where a publisher keeps releases: a [Folder] or an [S3] bucket.
package store

import (
	"context"
	"errors"
	"time"
)

// The Cache-Control of the two kinds of file.
const (
	CacheObject  = "public, max-age=31536000, immutable"
	CacheChannel = "no-cache"
)

// ErrConflict means that a channel changed after it was read.
var ErrConflict = errors.New("another publish or a prune changed the channel meanwhile; run the command again")

// A Store holds files under slash-separated names. An absent file gives
// [io/fs.ErrNotExist]. No reader ever sees part of a file.
type Store interface {
	// Read returns a file of at most limit bytes, and a token for its version.
	Read(ctx context.Context, name string, limit int64) (data []byte, version string, err error)
	// ReadRange returns a part of a file, or less if the file ends first.
	ReadRange(ctx context.Context, name string, offset, size int64) ([]byte, error)
	// List returns the files in a folder, which need not exist.
	List(ctx context.Context, dir string) ([]Item, error)

	// Put stores an immutable object.
	Put(ctx context.Context, name string, data []byte) error
	// Swap replaces a channel's file if it still has the given version, where
	// "" stands for no file. Otherwise it fails with [ErrConflict].
	Swap(ctx context.Context, name, version string, data []byte) error
	// Delete removes a file if it is there.
	Delete(ctx context.Context, name string) error
}

// An Item is a file in a listing.
type Item struct {
	Name    string // without its folder
	Size    int64
	ModTime time.Time
}
