package refs

import (
	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
)

// WriteOptions completes an export's settings for its pack from those of its check.
func WriteOptions(write gamepak.WriteOptions, o check.Common, strict bool) gamepak.WriteOptions {
	if write.Progress == nil {
		write.Progress = o.Progress
	}
	write.Strict = write.Strict || strict
	return write
}
