// Package progress adds up work done on many goroutines for one callback.
package progress

import "github.com/gamepak/gamepak/internal/parallel"

// fields are those of gamepak.Progress, which this package lies below.
type fields = struct {
	Stage       string
	Done, Total int64
}

// Counter returns a function that any goroutine can call to add to a stage's
// progress. report may be nil.
func Counter[P ~fields](report func(P), stage string, total int64) (add func(int64)) {
	if report == nil {
		return func(int64) {}
	}
	return parallel.Counter(func(done int64) { report(P(fields{stage, done, total})) })
}
