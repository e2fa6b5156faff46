package codec

import (
	"context"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak/internal/parallel"
)

// A zstdSetup is what cannot be changed in an encoder once it is made.
type zstdSetup struct {
	speed zstd.EncoderLevel
	cores int // one for content in memory, more for a stream
}

var zstdEncoders sync.Map // a *sync.Pool for each zstdSetup

// window is narrow at the fast levels, where it stays in the cache and costs
// game data a thousandth in size.
func (s zstdSetup) window() int {
	switch {
	case s.speed > zstd.SpeedDefault:
		return 8 << 20
	case s.cores > 1:
		return 1 << 20
	}
	return 512 << 10
}

// encoders returns the pool of encoders with this setup. Their frames carry no
// checksum, because the entry has one.
func (s zstdSetup) encoders() *sync.Pool {
	pool, found := zstdEncoders.Load(s)
	if !found {
		pool, _ = zstdEncoders.LoadOrStore(s, &sync.Pool{New: func() any {
			// This fails only on bad options.
			e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(s.speed), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true),
				zstd.WithWindowSize(s.window()), zstd.WithLowerEncoderMem(s.speed > zstd.SpeedDefault), zstd.WithAllLitEntropyCompression(true),
				zstd.WithEncoderConcurrency(s.cores), zstd.WithConcurrentBlocks(s.cores > 1))
			return e
		}})
	}
	return pool.(*sync.Pool)
}

func (zstdCodec) Encode(dst, src []byte, level int) []byte {
	pool := zstdSetup{zstd.EncoderLevelFromZstd(level), 1}.encoders()
	e := pool.Get().(*zstd.Encoder)
	defer pool.Put(e)
	return e.EncodeAll(src, dst)
}

// PieceSize follows the size of a job under zstd.WithConcurrentBlocks. It only
// guides scheduling, so the bytes do not depend on its being right.
func (zstdCodec) PieceSize(level int) int64 {
	s := zstdSetup{zstd.EncoderLevelFromZstd(level), 2}
	switch window := int64(s.window()); {
	case s.speed >= zstd.SpeedBestCompression:
		return 4 * window
	case s.speed == zstd.SpeedBetterCompression:
		return 2 * window
	default:
		return window
	}
}

func (zstdCodec) EncodeStream(ctx context.Context, w io.Writer, r io.Reader, size int64, level, cores int) error {
	// With a concurrency of one the encoder would cut blocks elsewhere.
	pool := zstdSetup{zstd.EncoderLevelFromZstd(level), max(2, cores)}.encoders()
	// At the highest levels a piece takes half a minute, and cannot be interrupted.
	ends := &loan{r: io.LimitReader(r, size), w: w}
	defer ends.recall()
	return parallel.Abandon(ctx, func() error {
		e := pool.Get().(*zstd.Encoder)
		e.ResetContentSize(ends, size)
		_, err := e.ReadFrom(ends)
		if closeErr := e.Close(); err == nil {
			err = closeErr
		}
		if err == nil {
			pool.Put(e)
		}
		return err
	})
}

// A loan is a reader and a writer that their owner can take back from a goroutine.
type loan struct {
	r io.Reader
	w io.Writer

	mu       sync.RWMutex
	recalled bool
}

func (l *loan) Read(p []byte) (int, error)  { return l.use(l.r.Read, p) }
func (l *loan) Write(p []byte) (int, error) { return l.use(l.w.Write, p) }

func (l *loan) use(call func([]byte) (int, error), p []byte) (int, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.recalled {
		return 0, io.ErrClosedPipe
	}
	return call(p)
}

// recall waits for calls in progress, and makes later ones fail.
func (l *loan) recall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recalled = true
}
