package tomlfile

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// ParseSize reads a positive number of bytes, such as 30MB, 30 MiB or 1.5gb. MB counts in thousands and MiB in 1024s.
func ParseSize(text string) (int64, error) {
	if strings.Contains(text, ",") {
		return 0, fmt.Errorf("the comma in %q could mean two things; write 1.5GB or 1500MB", text)
	}
	size, err := humanize.ParseBytes(strings.TrimSpace(text))
	if err != nil || size == 0 || size > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size above zero, such as 30MB, 30 MiB or 1.5GB", text)
	}
	return int64(size), nil
}
