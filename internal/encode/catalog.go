package encode

import (
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/packerr"
)

// Catalog is [Index] for a patch's catalog or the body of a .foindex, which
// always take the default level and gain.
func Catalog(decoded []byte) (format.Entry, []byte, error) {
	if err := checkIndexSize(decoded); err != nil {
		return format.Entry{}, nil, err
	}
	level, _ := fores.Format.Codec.Levels()
	extent, stored := Index(decoded, Options{Format: fores.Format, Level: level, Gain: fores.Format.DefaultGain})
	return extent, stored, nil
}

// checkIndexSize refuses to write what a reader would refuse to read.
func checkIndexSize(index []byte) error {
	if limit := (format.Limits{}).OrDefaults().IndexSize; int64(len(index)) > limit {
		return packerr.Limit("the index takes %d bytes, and the limit is %d; split the files over several packs",
			len(index), limit)
	}
	return nil
}
