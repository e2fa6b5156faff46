package gamepak

// Progress says how far long work has come. A callback gets one Progress at a
// time, possibly on different goroutines, and should return quickly.
type Progress struct {
	Stage       string // such as "pack" or "verify"
	Done, Total int64  // bytes, unless the stage says otherwise
}
