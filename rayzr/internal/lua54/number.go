package lua54

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxExact is 2^53. A float64 holds every integer of a smaller magnitude exactly.
const maxExact = 1 << 53

// spaces are the bytes that Lua takes for white space.
const spaces = " \t\n\v\f\r"

var (
	decimalNumeral = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	hexNumeral     = regexp.MustCompile(`^[+-]?0[xX]([[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)([pP][+-]?\d+)?$`)
)

// ParseNumber is Lua's tonumber of a string.
func ParseNumber(text string) (float64, bool) {
	text = strings.Trim(text, spaces)
	if n, ok := parseInteger(text); ok {
		return float64(n), true
	}
	switch isHex := hexNumeral.MatchString(text); {
	case isHex && !strings.ContainsAny(text, "pP"):
		text += "p0" // Go requires the exponent
	case !isHex && !decimalNumeral.MatchString(text):
		return 0, false
	}
	x, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity, as in Lua
	return x, true
}

// parseInteger parses a numeral that Lua 5.4 reads as an integer.
func parseInteger(text string) (int64, bool) {
	if hexNumeral.MatchString(text) {
		prefix := strings.IndexAny(text, "xX") - 1
		return parseInBase(text[:prefix]+text[prefix+2:], 16)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// parseInBase parses digits with an optional sign. The result wraps around at 64 bits, as in Lua.
func parseInBase(text string, base int) (n int64, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	for i := range len(digits) {
		digit, err := strconv.ParseUint(digits[i:i+1], base, 8)
		if err != nil {
			return 0, false
		}
		n = n*int64(base) + int64(digit)
	}
	if negative {
		n = -n
	}
	return n, digits != ""
}

// isInteger reports whether x converts to an int64 without loss.
func isInteger(x float64) bool { return x == math.Trunc(x) && x >= -(1<<63) && x < 1<<63 }

// formatNumber is Lua's tostring of a number.
func formatNumber(x float64) string {
	if isInteger(x) && math.Abs(x) < maxExact {
		return strconv.FormatInt(int64(x), 10)
	}
	return conversion{verb: 'g', precision: 14}.float(x)
}
