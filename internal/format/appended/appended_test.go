package appended

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"testing"
)

func (l Layout) after(program []byte) []byte {
	return slices.Concat(program, bytes.Repeat([]byte{'p'}, int(l.Pack+l.Font)), l.Footer())
}

func encode(order binary.ByteOrder, values ...any) []byte {
	var b []byte
	for _, v := range values {
		var err error
		if b, err = binary.Append(b, order, v); err != nil {
			panic(err)
		}
	}
	return b
}

// peProgram builds the headers from debug/pe's types, so that they check our offsets.
func peProgram(bits int, certificates pe.DataDirectory) []byte {
	directories := [16]pe.DataDirectory{pe.IMAGE_DIRECTORY_ENTRY_SECURITY: certificates}
	var optional any = pe.OptionalHeader64{Magic: 0x20b, NumberOfRvaAndSizes: 16, DataDirectory: directories}
	if bits == 32 {
		optional = pe.OptionalHeader32{Magic: 0x10b, NumberOfRvaAndSizes: 16, DataDirectory: directories}
	}
	return encode(le, [0x3c]byte{'M', 'Z'}, uint32(0x40), []byte("PE\x00\x00"), pe.FileHeader{}, optional)
}

// signedPE appends a pack to a PE program and then signs the result.
func signedPE(bits int, l Layout) ([]byte, Layout) {
	unsigned := l.after(peProgram(bits, pe.DataDirectory{}))
	table := (len(unsigned) + 7) &^ 7
	program := peProgram(bits, pe.DataDirectory{VirtualAddress: uint32(table), Size: 64})
	l.Program, l.Signed = int64(len(program)), true
	return slices.Concat(l.after(program), make([]byte, table-len(unsigned)), bytes.Repeat([]byte{'s'}, 64)), l
}

// machO builds an image whose signature has one blob, of the given slot and size.
func machO(slot, blobSize uint32) []byte {
	return slices.Concat(
		encode(le, [8]uint32{0: machO64, 4: 2}, [6]uint32{0x1b, 24}, [4]uint32{0x1d, 16, 72, 20 + blobSize}),
		encode(be, [7]uint32{0xfade0cc0, 20 + blobSize, 1, slot, 20, 0xfade0b01, blobSize}),
		make([]byte, blobSize-8))
}

func universal(first, second []byte) []byte {
	header := encode(be, [2]uint32{universal32, 2}, [5]uint32{2: 48}, [5]uint32{2: 48 + uint32(len(first))})
	return slices.Concat(header, first, second)
}

func find(b []byte) (Layout, error) { return Find(bytes.NewReader(b), int64(len(b))) }

func TestFindReadsWhatFooterWrote(t *testing.T) {
	for _, want := range []Layout{
		{Style: RPAK, Program: 7, Pack: 32},
		{Style: Rayzr, Program: 7, Pack: 40},
		{Style: Rayzr, Program: 7, Pack: 40, Font: 9},
	} {
		if got, err := find(want.after([]byte("program"))); got != want || err != nil {
			t.Errorf("Find = %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestFindLooksBeforeASignature(t *testing.T) {
	for _, bits := range []int{32, 64} {
		for _, style := range []Style{RPAK, Rayzr} {
			for extra := range int64(8) { // every amount of padding
				b, want := signedPE(bits, Layout{Style: style, Pack: 32 + extra})
				if got, err := find(b); got != want || err != nil {
					t.Errorf("PE%d: Find = %+v, %v; want %+v", bits, got, err, want)
				}
			}
		}
	}
}

func TestFindTellsAbsentFromBroken(t *testing.T) {
	body := bytes.Repeat([]byte{'x'}, 100)
	ending := func(l Layout) []byte { return slices.Concat(body, l.Footer()) }
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"empty":       {nil, ErrNone},
		"plain":       {body, ErrNone},
		"magic alone": {[]byte(rayzrMagic), ErrNone},
		"signed with no pack": {append(peProgram(64, pe.DataDirectory{VirtualAddress: 328, Size: 100}), body...),
			ErrNone},
		"table past the end": {peProgram(64, pe.DataDirectory{VirtualAddress: 1 << 30, Size: 8}), ErrNone},
		"rpak too small":     {ending(Layout{Style: RPAK, Pack: 31}), ErrBadFooter},
		"rpak too large":     {ending(Layout{Style: RPAK, Pack: 101}), ErrBadFooter},
		"rpak wraps":         {ending(Layout{Style: RPAK, Pack: -8}), ErrBadFooter},
		"rayzr empty":        {ending(Layout{Style: Rayzr, Program: 100}), ErrBadFooter},
		"rayzr too large":    {ending(Layout{Style: Rayzr, Program: 50, Pack: 50, Font: 1}), ErrBadFooter},
		"rayzr wraps": {ending(Layout{Style: Rayzr, Program: math.MinInt64, Pack: math.MinInt64}),
			ErrBadFooter},
	} {
		if _, err := find(c.file); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestAFailedReadIsNotAbsence(t *testing.T) {
	cut := bytes.NewReader(nil)
	if _, err := Find(cut, 100); err == nil || errors.Is(err, ErrNone) {
		t.Errorf("Find: got %v, want the read error", err)
	}
	if _, err := Inspect(cut, 100); err == nil {
		t.Error("Inspect gave no error")
	}
}

func TestInspect(t *testing.T) {
	linker, certified := machO(0, 100), machO(0x10000, 100)
	for name, c := range map[string]struct {
		file []byte
		want Program
	}{
		"script":             {[]byte("#!/bin/sh\n"), Program{}},
		"Java class":         {encode(be, [20]uint32{universal32, 61}), Program{}},
		"PE":                 {peProgram(64, pe.DataDirectory{}), Program{}},
		"signed PE32":        {peProgram(32, pe.DataDirectory{VirtualAddress: 512, Size: 8}), Program{Signed: true}},
		"signed PE32+":       {peProgram(64, pe.DataDirectory{VirtualAddress: 512, Size: 8}), Program{Signed: true}},
		"unsigned Mach-O":    {encode(le, [8]uint32{machO64}), Program{MachO: true}},
		"linker's signature": {linker, Program{MachO: true}},
		"codesign's ad hoc":  {machO(0x10000, 8), Program{MachO: true}},
		"certificate":        {certified, Program{MachO: true, Signed: true}},
		"universal ad hoc":   {universal(linker, linker), Program{MachO: true}},
		"universal signed":   {universal(linker, certified), Program{MachO: true, Signed: true}},
	} {
		if got, err := Inspect(bytes.NewReader(c.file), int64(len(c.file))); got != c.want || err != nil {
			t.Errorf("%s: Inspect = %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	signed, _ := signedPE(64, Layout{Style: RPAK, Pack: 33})
	f.Add(signed)
	f.Add(Layout{Style: Rayzr, Program: 1, Pack: 32, Font: 4}.after([]byte{1}))
	f.Add(universal(machO(0, 12), machO(0x10000, 12)))
	f.Fuzz(func(t *testing.T, b []byte) {
		size := int64(len(b))
		if _, err := Inspect(bytes.NewReader(b), size); err != nil {
			t.Fatalf("Inspect read outside the file: %v", err)
		}
		l, err := find(b)
		if errors.Is(err, ErrNone) || errors.Is(err, ErrBadFooter) {
			return
		}
		if err != nil || min(l.Program, l.Pack-1, l.Font) < 0 || max(l.Program, l.Pack, l.Font) > size ||
			l.Program+l.Pack+l.Font+int64(len(l.Footer())) > size {
			t.Fatalf("Find = %+v, %v in %d bytes", l, err, size)
		}
	})
}
