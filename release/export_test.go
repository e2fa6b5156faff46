package release

import "testing"

// WithoutExecutableBits makes the publisher work as on Windows until the test ends.
func WithoutExecutableBits(t *testing.T) {
	before := hasExecutableBits
	hasExecutableBits = false
	t.Cleanup(func() { hasExecutableBits = before })
}
