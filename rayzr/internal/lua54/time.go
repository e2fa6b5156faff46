package lua54

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	glua "github.com/yuin/gopher-lua"
)

var timeFunctions = functions{"date": osDate, "time": osTime}

// dateLayouts gives Go's layout for the directives of os.date that have one, in C's default locale.
var dateLayouts = map[byte]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'D': "01/02/06", 'e': "_2",
	'F': time.DateOnly, 'h': "Jan", 'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04", 'n': "\n", 'p': "PM",
	'r': "03:04:05 PM", 'R': "15:04", 'S': "05", 't': "\t", 'T': time.TimeOnly, 'x': "01/02/06",
	'X': time.TimeOnly, 'y': "06", 'z': "-0700", 'Z': "MST", '%': "%",
}

// dateModifiers lists the directives that may follow %E and %O. In the default locale these change nothing.
var dateModifiers = map[byte]string{'E': "cCxXyY", 'O': "deHImMSuUVwWy"}

func osDate(state *glua.LState) int {
	template, utc := strings.CutPrefix(optional(state, 1, CheckString, "%c"), "!")
	t := time.Unix(optional(state, 2, CheckInteger, time.Now().Unix()), 0)
	if utc {
		t = t.In(time.FixedZone("GMT", 0))
	}
	if template == "*t" {
		table := state.CreateTable(0, 9)
		setDateFields(state, table, t)
		return Return(state, table)
	}
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(template, "%")
		out.WriteString(plain)
		if !found {
			return Return(state, glua.LString(out.String()))
		}
		if len(rest) > 1 && strings.IndexByte(dateModifiers[rest[0]], rest[1]) >= 0 {
			rest = rest[1:]
		}
		if rest == "" || dateDirective(t, rest[0]) == "" {
			state.ArgError(1, fmt.Sprintf("invalid conversion specifier '%%%s'", rest))
		}
		out.WriteString(dateDirective(t, rest[0]))
		template = rest[1:]
	}
}

// dateDirective returns "" for an unknown letter.
func dateDirective(t time.Time, letter byte) string {
	twoDigits := func(n int) string { return fmt.Sprintf("%02d", n) }
	isoYear, isoWeek := t.ISOWeek()
	sinceSunday, sinceMonday := int(t.Weekday()), (int(t.Weekday())+6)%7
	switch letter {
	case 'C':
		return twoDigits(t.Year() / 100)
	case 'g':
		return twoDigits(isoYear % 100)
	case 'G':
		return strconv.Itoa(isoYear)
	case 'u':
		return strconv.Itoa(sinceMonday + 1)
	case 'U':
		return twoDigits((t.YearDay() + 6 - sinceSunday) / 7)
	case 'V':
		return twoDigits(isoWeek)
	case 'w':
		return strconv.Itoa(sinceSunday)
	case 'W':
		return twoDigits((t.YearDay() + 6 - sinceMonday) / 7)
	case 'Y':
		return strconv.Itoa(t.Year())
	}
	return t.Format(dateLayouts[letter])
}

func setDateFields(state *glua.LState, table *glua.LTable, t time.Time) {
	set := func(name string, n int) { state.SetField(table, name, glua.LNumber(n)) }
	set("year", t.Year())
	set("month", int(t.Month()))
	set("day", t.Day())
	set("hour", t.Hour())
	set("min", t.Minute())
	set("sec", t.Second())
	set("yday", t.YearDay())
	set("wday", int(t.Weekday())+1)
	state.SetField(table, "isdst", glua.LBool(t.IsDST()))
}

// osTime also brings the fields of its argument into their ranges.
func osTime(state *glua.LState) int {
	table := state.OptTable(1, nil)
	if table == nil {
		return Return(state, glua.LNumber(time.Now().Unix()))
	}
	const required = -1
	field := func(name string, fallback int) int {
		value := state.GetField(table, name)
		switch x, ok := asNumber(value); {
		case value == glua.LNil && fallback == required:
			return raise(state, "field '%s' missing in date table", name)
		case value == glua.LNil:
			return fallback
		case !ok || !isInteger(x):
			return raise(state, "field '%s' is not an integer", name)
		case math.Abs(x) > math.MaxInt32:
			return raise(state, "field '%s' is out-of-bound", name)
		default:
			return int(x)
		}
	}
	t := time.Date(field("year", required), time.Month(field("month", required)), field("day", required),
		field("hour", 12), field("min", 0), field("sec", 0), 0, time.Local)
	// A table that says daylight saving time is or is not in effect is believed.
	if isDST := state.GetField(table, "isdst"); isDST != glua.LNil && glua.LVAsBool(isDST) != t.IsDST() {
		if t.IsDST() {
			t = t.Add(time.Hour)
		} else {
			t = t.Add(-time.Hour)
		}
	}
	setDateFields(state, table, t)
	return Return(state, glua.LNumber(t.Unix()))
}
