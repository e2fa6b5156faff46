package encode

// A Job is everything that a pack is to hold, checked and ready to encode.
type Job struct {
	Sources []Source // sorted by path
	Files   int      // fewer than Sources if raw keys clean to one name
	Options Options
	// Warnings waits for, and returns, the patterns that match nothing and the unportable names.
	Warnings func() []string
}
