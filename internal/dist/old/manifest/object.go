package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/internal/fileio"
)

// The two folders of a release store.
const (
	ChannelDir = "channels"
	ObjectDir  = "objects"
)

// ErrMismatch means that bytes are not those that a signed hash describes.
var ErrMismatch = errors.New("the bytes do not match their signed SHA-256")

// ChannelPath is where a store keeps a channel's signed manifest.
func ChannelPath(channel string) string { return ChannelDir + "/" + channel }

// A Sum is a SHA-256, written in hexadecimal.
type Sum [sha256.Size]byte

func (s Sum) String() string { return hex.EncodeToString(s[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (s Sum) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, s[:]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Sum) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(s)) {
		return errors.New("a SHA-256 has 64 digits")
	}
	_, err := hex.Decode(s[:], text)
	return err
}

// A Ref identifies a run of bytes: an object, a part of one, or the decoded
// content of an entry.
type Ref struct {
	Sum  Sum   `json:"sha256"`
	Size int64 `json:"size"`
}

// RefOf identifies b.
func RefOf(b []byte) Ref { return Ref{sha256.Sum256(b), int64(len(b))} }

// Measure identifies all that r holds.
func Measure(r io.Reader) (Ref, error) { return MeasureTo(io.Discard, r) }

// MeasureTo is [Measure], and also copies r to w.
func MeasureTo(w io.Writer, r io.Reader) (Ref, error) {
	h := sha256.New()
	n, err := fileio.Copy(io.MultiWriter(h, w), r)
	return Ref{Sum(h.Sum(nil)), n}, err
}

// Path is where a store keeps the object.
func (r Ref) Path() string { return ObjectDir + "/" + r.Sum.String() }

// Check reads src, and fails with [ErrMismatch] unless it holds exactly the
// bytes that r identifies.
func (r Ref) Check(src io.Reader) error {
	got, err := Measure(io.LimitReader(src, r.Size+1))
	if err == nil && got != r {
		return ErrMismatch
	}
	return err
}

// BlockSize is the unit in which a whole pack is verified as it arrives.
const BlockSize = 8 << 20

// HashBlocks identifies all that r holds, and returns the table of its blocks'
// hashes.
func HashBlocks(r io.Reader) (whole Ref, table []byte, err error) {
	h := sha256.New()
	for {
		block, err := Measure(io.TeeReader(io.LimitReader(r, BlockSize), h))
		if err != nil || block.Size == 0 {
			whole.Sum = Sum(h.Sum(nil))
			return whole, table, err
		}
		whole.Size += block.Size
		table = append(table, block.Sum[:]...)
	}
}

// ParseBlocks reads the table that [HashBlocks] made of size bytes.
func ParseBlocks(table []byte, size int64) ([]Ref, error) {
	if (size+BlockSize-1)/BlockSize*sha256.Size != int64(len(table)) {
		return nil, fmt.Errorf("%w: the block table does not fit the pack", ErrInvalid)
	}
	var blocks []Ref
	for ; len(table) > 0; table, size = table[sha256.Size:], size-BlockSize {
		blocks = append(blocks, Ref{Sum(table), min(size, BlockSize)})
	}
	return blocks, nil
}
