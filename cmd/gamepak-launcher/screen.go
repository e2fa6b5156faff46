package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/gamepak/gamepak/cmd/internal/terminal"
	"github.com/gamepak/gamepak/internal/redact"
	"github.com/gamepak/gamepak/update"
)

// A screen tells the player what goes on: with a bar on a terminal, and else with a line for each tenth.
type screen struct {
	out    *os.File
	bar    *terminal.Bar
	active bool // a download has been announced
	tenths int  // that were printed
}

func newScreen(out *os.File) *screen { return &screen{out: out, bar: terminal.NewBar(out)} }

func (s *screen) say(message string) {
	s.bar.Clear()
	fmt.Fprintln(s.out, "launcher:", clean(message))
}

// clean keeps out of a message what a terminal would obey, and a secret key that was pasted by mistake.
func clean(message string) string {
	if redact.HasKey(message) {
		message = redact.Replacer([]string{message}).Replace(message)
	}
	return terminal.Message(message)
}

func (s *screen) announce(plan update.Plan) error {
	if s.active, s.tenths = len(plan.Changes) > 0, 0; s.active {
		r := plan.Release
		s.say(fmt.Sprintf("downloading %s, %s", cmp.Or(r.Label, fmt.Sprint("release ", r.Sequence)),
			humanize.Bytes(uint64(plan.Download))))
	}
	return nil
}

func (s *screen) show(status update.Status) {
	switch tenths := int(10 * status.Fraction); {
	case !s.active:
	case status.Fraction >= 1:
		s.bar.Clear()
		s.active = false
	case s.bar != nil:
		s.bar.Show("updating", int64(1000*status.Fraction), 1000)
	case tenths > s.tenths:
		s.tenths = tenths
		s.say(fmt.Sprintf("%d0%%", tenths))
	}
}

func (s *screen) fail(err error) {
	s.say(err.Error())
	alert(clean(err.Error()))
}
