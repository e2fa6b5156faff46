package pack

import (
	"errors"
	"io/fs"
	"slices"
)

var errWroteToView = errors.New("the content that View lends was written to; change a copy from ReadFile instead")

// View lends a file's checked content to use, and returns what that returns. A stored file of a
// mapped or embedded pack is not copied, and any other is read into recycled memory.
//
// use must not change the content, keep it, or pass it to another goroutine.
func (a *Archive) View(name string, use func(content []byte) error) error {
	r, err := a.findWhole(name)
	if err != nil {
		return err
	}
	if r.Compressed && r.Size > maxInMemory {
		content, err := r.readNew()
		if err != nil {
			return err
		}
		return use(content)
	}
	faulted := false
	err = r.view(func(content []byte) error {
		faulted = true
		err := use(slices.Clip(content))
		faulted = false
		return err
	})
	// A memory fault is reported as damage to the pack. If that still reads, the fault was a write.
	if faulted && r.view(func([]byte) error { return nil }) == nil {
		return &fs.PathError{Op: "view", Path: name, Err: errWroteToView}
	}
	return err
}
