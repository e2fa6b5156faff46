package pack

import "sync"

// Progress says how far long work has come. A callback gets one Progress at a
// time, possibly on different goroutines, and should return quickly.
type Progress struct {
	Stage       Stage
	Done, Total int64 // in the stage's unit; Total is zero if it is not known
}

// A Stage is a step of long work. Its text is a word for a progress bar.
type Stage string

// The stages. The root package documents their units.
const (
	StagePack     Stage = "pack"
	StageLoad     Stage = "load"
	StageVerify   Stage = "verify"
	StageExtract  Stage = "extract"
	StageCompare  Stage = "compare"
	StageHash     Stage = "hash"
	StagePlan     Stage = "plan"
	StagePatch    Stage = "patch"
	StageUnpack   Stage = "unpack"
	StageUpload   Stage = "upload"
	StageDownload Stage = "download"
	StageCheck    Stage = "check"
	StageModels   Stage = "models"
	StageDeltas   Stage = "deltas"
)

// Counter returns a function that any goroutine can call to add to a stage's
// progress. report may be nil, and is called one at a time.
func Counter(report func(Progress), stage Stage, total int64) (add func(int64)) {
	if report == nil {
		return func(int64) {}
	}
	var mu sync.Mutex
	var done int64
	return func(n int64) {
		mu.Lock()
		defer mu.Unlock()
		done += n
		report(Progress{Stage: stage, Done: done, Total: total})
	}
}
