package appended

import (
	"bytes"
	"encoding/binary"
	"io"
)

// Program is what matters about a program before a pack is appended to it.
type Program struct {
	MachO bool
	// Signed means signed with a certificate. The ad-hoc signature that a linker
	// gives every arm64 Mach-O does not count.
	Signed bool
}

// Inspect reads a program's headers. Anything but a PE or Mach-O file, such as a script, gives the zero Program.
func Inspect(r io.ReaderAt, size int64) (Program, error) {
	f := &file{r: r, size: size}
	var p Program
	_, p.Signed = f.authenticode()
	for _, start := range f.machOImages() {
		p.MachO = true
		p.Signed = p.Signed || f.hasCertificate(start)
	}
	return p, f.err
}

// IsProgram reports whether a file that starts with b is an ELF, PE or Mach-O program.
func IsProgram(b []byte) bool {
	f := &file{r: bytes.NewReader(b), size: int64(len(b))}
	return bytes.HasPrefix(b, []byte("\x7fELF")) || bytes.HasPrefix(b, []byte("MZ")) ||
		f.uint32(be, 0) == universal32 || len(f.machOImages()) > 0
}

// authenticode returns the offset of a PE file's certificate table.
func (f *file) authenticode() (start int64, ok bool) {
	const (
		headerPointer    = 0x3c
		optionalHeader   = 24 // from "PE\0\0"
		certificateTable = 4  // its place among the data directories
	)
	dos := f.read(0, headerPointer+4)
	if string(dos[:2]) != "MZ" {
		return 0, false
	}
	pe := f.read(int64(le.Uint32(dos[headerPointer:])), optionalHeader+112+8*(certificateTable+1))
	if string(pe[:4]) != "PE\x00\x00" {
		return 0, false
	}
	optional := pe[optionalHeader:]
	var directories int
	switch le.Uint16(optional) {
	case 0x10b: // PE32
		directories = 96
	case 0x20b: // PE32+
		directories = 112
	default:
		return 0, false
	}
	count, table := le.Uint32(optional[directories-4:]), optional[directories+8*certificateTable:]
	return int64(le.Uint32(table)), count > certificateTable && le.Uint32(table[4:]) > 0
}

const (
	machO32     = 0xfeedface
	machO64     = 0xfeedfacf
	universal32 = 0xcafebabe
	universal64 = 0xcafebabf

	// Bounds on counts in a Mach-O file, far above those of real programs.
	maxImages       = 32
	maxLoadCommands = 1 << 14
	maxBlobs        = 64
)

var be = binary.BigEndian

// machOImages returns the offset of each Mach-O image: a universal program has one per CPU.
func (f *file) machOImages() []int64 {
	candidates := []int64{0}
	for i := range min(f.uint32(be, 4), maxImages) {
		switch f.uint32(be, 0) {
		case universal32:
			candidates = append(candidates, f.uint32(be, 8+20*i+8))
		case universal64:
			candidates = append(candidates, int64(be.Uint64(f.read(8+32*i+8, 8))))
		}
	}
	var images []int64
	for _, start := range candidates {
		if magic := f.uint32(le, start); magic == machO32 || magic == machO64 {
			images = append(images, start)
		}
	}
	return images
}

// hasCertificate reports whether the code signature of the image at start holds a CMS signature.
func (f *file) hasCertificate(start int64) bool {
	const (
		cmsSlot    = 0x10000
		blobHeader = 8 // an ad-hoc signature may have the slot, with an empty blob
	)
	signature, ok := f.codeSignature(start)
	if !ok {
		return false
	}
	for i := range min(f.uint32(be, signature+8), maxBlobs) {
		slot := signature + 12 + 8*i
		if f.uint32(be, slot) == cmsSlot {
			return f.uint32(be, signature+f.uint32(be, slot+4)+4) > blobHeader
		}
	}
	return false
}

// codeSignature returns the offset that the image's LC_CODE_SIGNATURE command points to.
func (f *file) codeSignature(start int64) (offset int64, ok bool) {
	const codeSignatureCommand = 0x1d
	command := start + 28
	if f.uint32(le, start) == machO64 {
		command += 4
	}
	for range min(f.uint32(le, start+16), maxLoadCommands) {
		if f.uint32(le, command) == codeSignatureCommand {
			return start + f.uint32(le, command+8), true
		}
		command += f.uint32(le, command+4)
	}
	return 0, false
}
