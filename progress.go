package gamepak

import "github.com/gamepak/gamepak/internal/progress"

// Progress says how far long work has come. A callback gets one Progress at a
// time, possibly on different goroutines, and should return quickly.
type Progress struct {
	Stage       string // such as "pack" or "verify"
	Done, Total int64  // bytes, unless the stage says otherwise
}

// counter returns a function that any goroutine can call to add to a stage's progress.
func counter(report func(Progress), stage string, total int64) (add func(int64)) {
	return progress.Counter(report, stage, total)
}
