// Package progress adds up work done on many goroutines for one callback.
package progress

import (
	"io"
	"sync"
)

// fields are those of gamepak.Progress, which this package lies below.
type fields = struct {
	Stage       string
	Done, Total int64
}

// Counter returns a function that any goroutine can call to add to a stage's
// progress. report may be nil, and is called one at a time.
func Counter[P ~fields](report func(P), stage string, total int64) (add func(int64)) {
	if report == nil {
		return func(int64) {}
	}
	var mu sync.Mutex
	var done int64
	return func(n int64) {
		mu.Lock()
		defer mu.Unlock()
		done += n
		report(P(fields{stage, done, total}))
	}
}

// Reader returns a reader of r that tells add how much it has read.
func Reader(r io.Reader, add func(int64)) io.Reader { return reader{r, add} }

type reader struct {
	r   io.Reader
	add func(int64)
}

func (r reader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	if n > 0 {
		r.add(int64(n))
	}
	return n, err
}
