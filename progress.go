package gamepak

import "sync"

// Progress says how far long work has come. A callback gets one Progress at a
// time, possibly on different goroutines, and should return quickly.
type Progress struct {
	Stage       string // such as "pack" or "verify"
	Done, Total int64  // bytes, unless the stage says otherwise
}

// counter returns a function that any goroutine can call to add to a stage's progress.
func counter(report func(Progress), stage string, total int64) (add func(int64)) {
	if report == nil {
		return func(int64) {}
	}
	var mu sync.Mutex
	progress := Progress{Stage: stage, Total: total}
	return func(n int64) {
		mu.Lock()
		defer mu.Unlock()
		progress.Done += n
		report(progress)
	}
}
