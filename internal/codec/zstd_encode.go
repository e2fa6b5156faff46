package codec

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// zstdSettings are the options that cannot be changed in an encoder once it is made.
type zstdSettings struct {
	speed   zstd.EncoderLevel
	inBlock bool // it encodes the blocks of large content
}

var zstdEncoders sync.Map // a *sync.Pool for each zstdSettings

// window is small at the fast levels, where it then stays in the CPU's cache
// and makes game data only about 0.1% larger.
func (s zstdSettings) window() int {
	switch {
	case s.speed > zstd.SpeedDefault:
		return 8 << 20
	case s.inBlock:
		return 1 << 20
	}
	return 512 << 10
}

// encoders returns the pool of encoders with these settings. Their frames carry
// no checksum, because the entry has one.
func (s zstdSettings) encoders() *sync.Pool {
	pool, found := zstdEncoders.Load(s)
	if !found {
		pool, _ = zstdEncoders.LoadOrStore(s, &sync.Pool{New: func() any {
			// This fails only on bad options.
			e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(s.speed), zstd.WithWindowSize(s.window()),
				zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true), zstd.WithEncoderConcurrency(1),
				zstd.WithLowerEncoderMem(s.speed > zstd.SpeedDefault), zstd.WithAllLitEntropyCompression(true))
			return e
		}})
	}
	return pool.(*sync.Pool)
}

func (zstdCodec) Encode(dst, src []byte, level int) []byte {
	pool := zstdSettings{speed: zstd.EncoderLevelFromZstd(level)}.encoders()
	e := pool.Get().(*zstd.Encoder)
	defer pool.Put(e)
	return e.EncodeAll(src, dst)
}
