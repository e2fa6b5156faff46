package pack

import (
	"bytes"
	"context"
	"io"
	"iter"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/format"
)

// A Record is one entry of an open pack, with access to its payload. The entry
// must not be changed. The zero Record stands for none.
type Record struct {
	archive *Archive
	*format.Entry
}

// Records yields every record of a's index, with its key as its path. That
// includes those hidden by another whose key cleans to the same name. Canonical
// keys come first and then the others, each sorted.
func Records(a *Archive) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for e := range a.index.all() {
			if !yield(Record{a, e}) {
				return
			}
		}
	}
}

// Served yields the record of every file that a serves, with its name as its path, sorted.
func Served(a *Archive) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for i := range a.index.files {
			if !yield(Record{a, &a.index.files[i]}) {
				return
			}
		}
	}
}

// Find returns the record with a key or, failing that, with a served name.
func Find(a *Archive, key string) (Record, bool) {
	if e := a.index.byKey(key); e != nil {
		return Record{a, e}, true
	}
	return Record{}, false
}

// Lookup is [Find] with the error of [io/fs] for a name that is no file.
func Lookup(a *Archive, key string) (Record, error) {
	if r, found := Find(a, key); found {
		return r, nil
	}
	return Record{}, a.index.files.NotFound("open", key)
}

// Archive returns the pack that r belongs to.
func (r Record) Archive() *Archive { return r.archive }

// Rules returns the format of that pack.
func (r Record) Rules() *format.Format { return r.archive.rules }

func (r Record) part() *Part { return &r.archive.parts[r.Source] }

// Open returns the content, to be read from start to end. It is a [fileio.Opener].
func (r Record) Open() (io.ReadCloser, error) { return r.open(codec.ScanOptions{}) }

func (r Record) open(o codec.ScanOptions) (io.ReadCloser, error) {
	switch blocks, err := r.scan(o); {
	case err != nil:
		return nil, err
	case blocks != nil:
		return blocks, nil
	}
	return r.newFile(), nil
}

// Payload returns the bytes as the pack stores them, unchecked.
func (r Record) Payload() *io.SectionReader {
	return io.NewSectionReader(r.part().Source, r.Offset, r.Stored)
}

// IsPortable reports whether every engine that uses the codec can read the
// compressed payload as it is. The content must have been read to its end first.
func (r Record) IsPortable() bool {
	return !r.hasTrailing() && r.checkTable() == nil && r.Rules().Codec.Portable(r.Payload())
}

// Equals is [Record.Holds] for content in memory.
func (r Record) Equals(content []byte) (equal bool) {
	err := r.view(func(own []byte) error {
		equal = bytes.Equal(own, content)
		return nil
	})
	return equal && err == nil
}

// Holds reports whether the payload decodes to exactly the given content, which
// is r.Size bytes long. A failure to read either counts as no.
func (r Record) Holds(ctx context.Context, content fileio.Opener) bool {
	equal, _ := fileio.Equal(ctx, r.Size, content, r.Open)
	return equal
}
