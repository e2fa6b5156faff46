package lua54

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// conversionSyntax matches flags, width, precision and verb.
var conversionSyntax = regexp.MustCompile(`^([-+ #0]*)([1-9]\d?)?(\.\d{0,2})?([a-zA-Z])`)

// allowedFlags lists the verbs of string.format with their flags. "." stands for a precision.
var allowedFlags = map[byte]string{
	'c': "-", 'p': "-", 'q': "", 's': "-.",
	'd': "-+ 0.", 'i': "-+ 0.", 'u': "-0.", 'o': "-#0.", 'x': "-#0.", 'X': "-#0.",
	'a': "-+ #0.", 'A': "-+ #0.", 'e': "-+ #0.", 'E': "-+ #0.", 'f': "-+ #0.", 'g': "-+ #0.", 'G': "-+ #0.",
}

// A conversion is one directive of string.format, such as %-8.2f. It formats as C's printf does.
type conversion struct {
	flags     string
	width     int
	precision int // -1 if there is none
	verb      byte
}

func format(state *glua.LState) int {
	var out strings.Builder
	template, count := CheckString(state, 1), state.GetTop()
	for n := 2; ; {
		plain, rest, found := strings.Cut(template, "%")
		out.WriteString(plain)
		if !found {
			return Return(state, glua.LString(out.String()))
		}
		if template, found = strings.CutPrefix(rest, "%"); found {
			out.WriteByte('%')
			continue
		}
		var c conversion
		if c, template, found = cutConversion(rest); !found {
			raise(state, "invalid conversion '%%%s' to 'format'", rest[:min(len(rest), 10)])
		}
		if n > count {
			state.ArgError(n, "no value")
		}
		out.WriteString(c.argument(state, n))
		n++
	}
}

// cutConversion parses what follows a "%".
func cutConversion(text string) (c conversion, rest string, ok bool) {
	parts := conversionSyntax.FindStringSubmatch(text)
	if parts == nil {
		return c, "", false
	}
	c = conversion{flags: parts[1], precision: -1, verb: parts[4][0]}
	c.width, _ = strconv.Atoi(parts[2]) // 0 if empty
	used := c.flags
	if parts[3] != "" {
		c.precision, _ = strconv.Atoi(parts[3][1:])
		used += "."
	}
	allowed, ok := allowedFlags[c.verb]
	return c, text[len(parts[0]):], ok && strings.Trim(used, allowed) == "" && (c.verb != 'q' || c.width == 0)
}

func (c conversion) has(flag string) bool { return strings.Contains(c.flags, flag) }

// argument formats argument n.
func (c conversion) argument(state *glua.LState, n int) string {
	switch value := state.Get(n); c.verb {
	case 'c':
		return c.pad("", string([]byte{byte(CheckInteger(state, n))}), false)
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return c.integer(CheckInteger(state, n))
	case 'p':
		switch value.Type() {
		case glua.LTNil, glua.LTBool, glua.LTNumber:
			return c.pad("", "(null)", false)
		case glua.LTString:
			raise(state, "%s", unsupported("%p of a string"))
		}
		return c.pad("", fmt.Sprintf("%p", value), false)
	case 'q':
		return literal(state, n)
	case 's':
		text := ToString(state, value)
		if (c != conversion{verb: 's', precision: -1}) && strings.Contains(text, "\x00") {
			state.ArgError(n, "string contains zeros")
		}
		if c.precision >= 0 {
			text = text[:min(len(text), c.precision)]
		}
		return c.pad("", text, false)
	}
	return c.float(checkNumber(state, n))
}

// pad fills the width with spaces or, if they are allowed and asked for, with zeros after the prefix.
func (c conversion) pad(prefix, text string, allowZeros bool) string {
	missing := max(0, c.width-len(prefix)-len(text))
	switch {
	case c.has("-"):
		return prefix + text + strings.Repeat(" ", missing)
	case c.has("0") && allowZeros:
		return prefix + strings.Repeat("0", missing) + text
	}
	return strings.Repeat(" ", missing) + prefix + text
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	}
	return ""
}

// inCase returns text in the case of the verb.
func (c conversion) inCase(text string) string {
	if isUpper(c.verb) {
		return strings.ToUpper(text)
	}
	return text
}

func (c conversion) integer(n int64) string {
	prefix, magnitude, base := "", uint64(n), 10
	switch c.verb {
	case 'd', 'i':
		if prefix = c.sign(n < 0); n < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; c.has("#") && n != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(magnitude, base)
	if n == 0 && c.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(0, c.precision-len(digits))) + digits
	if c.verb == 'o' && c.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.inCase(c.pad(prefix, digits, c.precision < 0))
}

func (c conversion) float(x float64) string {
	prefix, verb := c.sign(math.Signbit(x)), c.verb|('a'-'A')
	var text string
	switch x = math.Abs(x); {
	case math.IsNaN(x):
		return c.inCase(c.pad(prefix, "nan", false))
	case math.IsInf(x, 0):
		return c.inCase(c.pad(prefix, "inf", false))
	case verb == 'a':
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', c.precision, 64)[2:], "p")
		if c.has("#") && !strings.Contains(mantissa, ".") {
			mantissa += "."
		}
		power, _ := strconv.Atoi(exponent) // Go writes two digits, and C as few as it can
		prefix, text = prefix+"0x", fmt.Sprintf("%sp%+d", mantissa, power)
	default:
		if c.precision < 0 {
			c.precision = 6
		}
		if verb == 'g' {
			c.precision = max(1, c.precision)
		}
		directive := "%.*"
		if c.has("#") {
			directive = "%#.*"
		}
		text = fmt.Sprintf(directive+string(verb), c.precision, x)
	}
	return c.inCase(c.pad(prefix, text, true))
}

// literal returns argument n as source text, for %q.
func literal(state *glua.LState, n int) string {
	switch value := state.Get(n).(type) {
	case *glua.LNilType, glua.LBool:
		return value.String()
	case glua.LString:
		return stringLiteral(string(value))
	case glua.LNumber:
		switch x := float64(value); {
		case math.IsNaN(x):
			return "(0/0)"
		case math.IsInf(x, 0):
			return conversion{}.sign(x < 0) + "1e9999"
		case isInteger(x) && math.Abs(x) < maxExact:
			return formatNumber(x)
		default:
			return conversion{verb: 'a', precision: -1}.float(x)
		}
	}
	state.ArgError(n, "value has no literal form")
	return ""
}

func stringLiteral(text string) string {
	out := []byte{'"'}
	for i, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\' || c == '\n':
			out = append(out, '\\', c)
		case !isControl(c):
			out = append(out, c)
		case i+1 < len(text) && isDigit(text[i+1]):
			out = fmt.Appendf(out, `\%03d`, c)
		default:
			out = fmt.Appendf(out, `\%d`, c)
		}
	}
	return string(append(out, '"'))
}
