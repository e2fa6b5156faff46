package fores

import (
	"bytes"
	"io"
)

const placeholderMagic = "FORW"

// Placeholder returns the bytes that reserve the disk space of a footer until the real one is written. Readers,
// the engine among them, take them for the end of an unfinished append. committed is where the previous commit
// ends, or zero.
//
//	 0  "FORW"
//	 4  version
//	 8  u64 committed
//	16  u64 where the placeholder ends
//	24  48 bytes of 0xFF
//	72  u64 FNV-1a of the above
func Placeholder(committed, end int64) []byte {
	b := le.AppendUint64([]byte(placeholderMagic+version), uint64(committed))
	b = le.AppendUint64(b, uint64(end))
	return appendChecksum(append(b, bytes.Repeat([]byte{0xff}, 48)...))
}

// IsStaged reports whether all that follows committed in a patch is one append that ends in a [Placeholder].
func IsStaged(patch io.ReaderAt, committed, size int64) (bool, error) {
	if size-footerSize < max(committed, PatchHeaderSize) {
		return false, nil
	}
	b, err := readUpTo(patch, make([]byte, footerSize), size-footerSize)
	return bytes.Equal(b, Placeholder(committed, size)), err
}

// MayHoldCommit reports whether the bytes of a patch from start to end show signs of a
// footer, which an append writes last: its magic number, the base's PackHash, or
// zeros in its place at the end of other data.
func MayHoldCommit(patch io.ReaderAt, start, end int64, base uint64) (bool, error) {
	magic, hash := []byte(footerMagic+version), le.AppendUint64(nil, base)
	buf, hasData := make([]byte, windowSize), false
	for at := start; at < end; at += windowSize - footerSize {
		window, err := readUpTo(patch, buf[:min(windowSize, end-at)], at)
		if err != nil || bytes.Contains(window, magic) || bytes.Contains(window, hash) {
			return err == nil, err
		}
		data := bytes.TrimRight(window, "\x00")
		if hasData = hasData || len(data) > 0; at+windowSize >= end {
			return hasData && len(window)-len(data) >= footerSize, nil
		}
	}
	return false, nil
}
