package codec

import (
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/internal/buffer"
)

// A BlockReader gives checked random access to a payload in blocks. It caches
// the blocks last read. Calls on several goroutines decode in parallel.
type BlockReader struct {
	blocks *Blocks

	mu     sync.Mutex
	cached []*cachedBlock // the most recently used is last
}

type cachedBlock struct {
	index int
	users int // the cache, and each read in progress; guarded by BlockReader.mu

	decode  sync.Once
	content *buffer.Buffer
	err     error
}

// NewReader returns a reader with an empty cache.
func (b *Blocks) NewReader() *BlockReader { return &BlockReader{blocks: b} }

// ReadAt implements io.ReaderAt.
func (r *BlockReader) ReadAt(p []byte, off int64) (n int, err error) {
	for n < len(p) {
		at := off + int64(n)
		if at >= r.blocks.size {
			return n, io.EOF
		}
		i := r.blocks.find(at)
		b := r.blocks.list[i]
		skip := int(at - b.start)
		wanted := p[n : n+min(len(p)-n, b.size-skip)]
		if len(wanted) == b.size {
			err = r.blocks.decode(slices.Clip(wanted), i)
		} else {
			err = r.readCached(wanted, i, skip)
		}
		if err != nil {
			return n, err
		}
		n += len(wanted)
	}
	return n, nil
}

func (r *BlockReader) readCached(p []byte, i, skip int) error {
	c := r.acquire(i)
	c.decode.Do(func() {
		c.content = buffer.Get(r.blocks.list[i].size)
		c.err = r.blocks.decode(c.content.Bytes, i)
	})
	if c.err == nil {
		copy(p, c.content.Bytes[skip:])
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if at := slices.Index(r.cached, c); c.err != nil && at >= 0 {
		r.evict(at) // a failure of the disk or network may pass
	}
	c.release()
	return c.err
}

// acquire returns the cache's entry for block i, which may not be decoded yet.
func (r *BlockReader) acquire(i int) *cachedBlock {
	r.mu.Lock()
	defer r.mu.Unlock()
	var c *cachedBlock
	if at := slices.IndexFunc(r.cached, func(c *cachedBlock) bool { return c.index == i }); at >= 0 {
		c = r.cached[at]
		r.cached = slices.Delete(r.cached, at, at+1)
	} else {
		r.makeRoom(i)
		c = &cachedBlock{index: i, users: 1}
	}
	c.users++
	r.cached = append(r.cached, c)
	return c
}

// makeRoom evicts a block before block i is added, if one should go.
func (r *BlockReader) makeRoom(i int) {
	const minCached, maxCachedBytes = 4, 64 << 20
	switch n := len(r.cached); {
	case n >= 2 && r.cached[n-2].index == i-2 && r.cached[n-1].index == i-1:
		r.evict(n - 2) // a file that is read in order holds only two
	case n >= max(minCached, min(2*runtime.GOMAXPROCS(0), maxCachedBytes/r.blocks.largest)):
		r.evict(0)
	}
}

func (r *BlockReader) evict(at int) {
	r.cached[at].release()
	r.cached = slices.Delete(r.cached, at, at+1)
}

func (c *cachedBlock) release() {
	if c.users--; c.users == 0 {
		c.content.Release()
	}
}

// Close empties the cache. Reads in progress finish undisturbed.
func (r *BlockReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.cached) > 0 {
		r.evict(0)
	}
	return nil
}
