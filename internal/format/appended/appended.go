// Package appended finds and describes a pack that is appended to a program.
//
// [Find] locates the pack, [Layout.Footer] gives the bytes that end such a
// file, and [Inspect] tells whether a program is signed. The two layouts, with
// little-endian integers:
//
//	rpak   | program | pack | pack size u64 | "RPAK" | zero u32 |
//	rayzr  | program | pack | font | program size u64 | pack size u64 | font size u64 | "RAYZRAPP" |
//
// Every game that looks for its own pack runs this code at start-up, so it reads
// the few header fields it needs itself: debug/pe and debug/macho load whole
// symbol tables and bring a DWARF reader with them.
package appended

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

var (
	// ErrNone means that the file does not end in a footer.
	ErrNone = errors.New("no pack is appended")
	// ErrBadFooter means that the file ends in a footer whose sizes do not fit it.
	ErrBadFooter = errors.New("the footer of the appended pack does not fit the file")
)

// Style is an engine's way of appending a pack.
type Style int

// The engines that have a single-file form.
const (
	RPAK Style = iota + 1
	Rayzr
)

const (
	rpakMagic       = "RPAK"
	rpakFooterSize  = 16
	rpakMinSize     = 32 // its header
	rayzrMagic      = "RAYZRAPP"
	rayzrFooterSize = 32

	// Authenticode pads a file with zeros to a multiple of eight before it adds its table.
	maxSignaturePadding = 7
)

var le = binary.LittleEndian

// Layout says how a single-file program divides into its parts.
type Layout struct {
	Style   Style
	Program int64 // size of the program, and so the offset of the pack
	Pack    int64 // size of the pack
	Font    int64 // size of the font that follows a Rayzr pack
	Signed  bool  // an Authenticode signature follows the footer
}

// Footer returns the bytes that end a file with this layout.
func (l Layout) Footer() []byte {
	if l.Style == RPAK {
		b := le.AppendUint64(nil, uint64(l.Pack))
		return le.AppendUint32(append(b, rpakMagic...), 0)
	}
	b := le.AppendUint64(nil, uint64(l.Program))
	b = le.AppendUint64(b, uint64(l.Pack))
	b = le.AppendUint64(b, uint64(l.Font))
	return append(b, rayzrMagic...)
}

// MagicSpan is how many bytes at the end of a file hold the magic number of a footer.
const MagicSpan = 8

// HasMagic reports whether b holds the magic number of either footer anywhere.
func HasMagic(b []byte) bool {
	return bytes.Contains(b, []byte(rpakMagic)) || bytes.Contains(b, []byte(rayzrMagic))
}

// Find reads the footer at the end of r, or the one before an Authenticode
// signature. The layout lies within size; the pack's own bytes are not read.
func Find(r io.ReaderAt, size int64) (Layout, error) {
	f := &file{r: r, size: size}
	layout, err := f.footerBefore(size, 0)
	if errors.Is(err, ErrNone) {
		if start, ok := f.authenticode(); ok && start <= size {
			layout, err = f.footerBefore(start, maxSignaturePadding)
			layout.Signed = err == nil
		}
	}
	if f.err != nil {
		return Layout{}, f.err
	}
	return layout, err
}

// footerBefore looks for a footer that ends at end, or up to padding zeros earlier.
func (f *file) footerBefore(end, padding int64) (Layout, error) {
	n := min(end, rayzrFooterSize+padding)
	tail := f.read(end-n, n)
	for {
		layout, err := parseFooter(tail, uint64(end))
		if !errors.Is(err, ErrNone) || padding == 0 || !bytes.HasSuffix(tail, []byte{0}) {
			return layout, err
		}
		tail, end, padding = tail[:len(tail)-1], end-1, padding-1
	}
}

// parseFooter decodes tail, the last bytes of a file of the given size.
func parseFooter(tail []byte, size uint64) (Layout, error) {
	switch n := len(tail); {
	case n >= rpakFooterSize && string(tail[n-8:n-4]) == rpakMagic:
		pack, room := le.Uint64(tail[n-16:]), size-rpakFooterSize
		if pack < rpakMinSize || pack > room {
			return Layout{}, fmt.Errorf("%w: it claims %d of %d bytes", ErrBadFooter, pack, room)
		}
		return Layout{Style: RPAK, Program: int64(room - pack), Pack: int64(pack)}, nil

	case n >= rayzrFooterSize && string(tail[n-8:]) == rayzrMagic:
		program, pack, font := le.Uint64(tail[n-32:]), le.Uint64(tail[n-24:]), le.Uint64(tail[n-16:])
		room := size - rayzrFooterSize
		if pack == 0 || program > room || pack > room-program || font > room-program-pack {
			return Layout{}, fmt.Errorf(
				"%w: it claims %d + %d + %d of %d bytes", ErrBadFooter, program, pack, font, room)
		}
		return Layout{Style: Rayzr, Program: int64(program), Pack: int64(pack), Font: int64(font)}, nil
	}
	return Layout{}, ErrNone
}

// file reads header fields at offsets that the file itself claims.
type file struct {
	r    io.ReaderAt
	size int64
	err  error // the first failed read
}

// read returns n bytes. They are zeros, which match no magic number, where the
// range lies outside the file or the read fails.
func (f *file) read(offset, n int64) []byte {
	b := make([]byte, n)
	if f.err != nil || offset < 0 || offset > f.size-n {
		return b
	}
	if _, f.err = io.ReadFull(io.NewSectionReader(f.r, offset, n), b); f.err != nil {
		clear(b)
	}
	return b
}

func (f *file) uint32(order binary.ByteOrder, offset int64) int64 {
	return int64(order.Uint32(f.read(offset, 4)))
}
