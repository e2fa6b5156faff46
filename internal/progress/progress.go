// Package progress adds up work done on many goroutines for one callback.
package progress

import "sync"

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
