package lua

import (
	"bufio"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/gamepak/gamepak/rayzr/internal/lua54"
)

// A stream is an open file of the io library. Writes are not buffered, so a
// script that never closes a file loses nothing.
type stream struct {
	file   *os.File // nil for a standard stream
	in     *bufio.Reader
	out    io.Writer
	closed bool
}

// A method implements a method of Lua's files. Argument 1 is the file itself.
type method func(s *stream, state *glua.LState) int

var methods = map[string]method{
	"read": (*stream).read, "lines": (*stream).lines, "write": (*stream).write, "seek": (*stream).seek,
	"close": (*stream).close,
	"flush": (*stream).flush, "setvbuf": (*stream).flush, // there is no buffer to flush or set
}

func (m method) call(state *glua.LState) int { return m(openStream(state, state.Get(1)), state) }

func streamOf(v glua.LValue) *stream {
	if data, ok := v.(*glua.LUserData); ok {
		s, _ := data.Value.(*stream)
		return s
	}
	return nil
}

func openStream(state *glua.LState, v glua.LValue) *stream {
	s := streamOf(v)
	if s == nil {
		state.RaiseError("expected a file, not %s", v.Type())
	} else if s.closed {
		state.RaiseError("attempt to use a closed file")
	}
	return s
}

func (s *stream) read(state *glua.LState) int {
	values, err := s.readEach(state, lua54.Arguments(state, 2))
	return results(state, err, values...)
}

// readEach reads a value in each format, or a line. At the end of the file, the last value is nil.
func (s *stream) readEach(state *glua.LState, formats []glua.LValue) (values []glua.LValue, err error) {
	if s.in == nil {
		return nil, errors.New("the stream is only for writing")
	}
	if len(formats) == 0 {
		formats = []glua.LValue{glua.LString("l")}
	}
	for _, format := range formats {
		value, err := s.readOne(state, format)
		if errors.Is(err, io.EOF) {
			return append(values, glua.LNil), nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (s *stream) readOne(state *glua.LState, format glua.LValue) (glua.LValue, error) {
	letter := strings.TrimPrefix(format.String(), "*") // as Lua 5.1 spells it
	if strings.HasPrefix(letter, "a") {
		data, err := io.ReadAll(s.in)
		return glua.LString(data), err
	}
	if _, err := s.in.Peek(1); err != nil {
		return nil, err
	}
	switch count, isCount := format.(glua.LNumber); {
	case isCount:
		data, err := io.ReadAll(io.LimitReader(s.in, int64(count)))
		return glua.LString(data), err
	case strings.HasPrefix(letter, "n"):
		return s.readNumber()
	case !strings.HasPrefix(strings.ToLower(letter), "l"):
		state.RaiseError(`cannot read the format %q; use "a", "l", "L", "n" or a number of bytes`, letter)
	}
	line, err := s.in.ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if letter[0] == 'l' {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	}
	return glua.LString(line), nil
}

// numeralPrefix matches the text that may begin a number.
var numeralPrefix = regexp.MustCompile(
	`^[+-]?(0[xX][[:xdigit:]]*(\.[[:xdigit:]]*)?([pP][+-]?\d*)?|(\d+\.?\d*|\.\d+)([eE][+-]?\d*)?|\.?)$`)

// readNumber skips white space and reads as far as the text may be a number. As in Lua, a malformed number gives
// the same result as the end of the file.
func (s *stream) readNumber() (glua.LValue, error) {
	const maxLength = 200
	var text []byte
	for len(text) < maxLength {
		c, err := s.in.ReadByte()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(text) == 0 && strings.IndexByte(" \t\n\v\f\r", c) >= 0 {
			continue
		}
		if !numeralPrefix.Match(append(text, c)) {
			_ = s.in.UnreadByte() // cannot fail after ReadByte
			break
		}
		text = append(text, c)
	}
	if number, ok := lua54.ParseNumber(string(text)); ok {
		return glua.LNumber(number), nil
	}
	return nil, io.EOF
}

func (s *stream) lines(state *glua.LState) int { return s.iterator(state, func() {}) }

func (s *stream) iterator(state *glua.LState, atEnd func()) int {
	formats := lua54.Arguments(state, 2)
	return lua54.Return(state, state.NewFunction(func(state *glua.LState) int {
		if s.closed {
			state.RaiseError("file is already closed")
		}
		values, err := s.readEach(state, formats)
		if err != nil {
			state.RaiseError("%v", err)
		}
		if values[0] == glua.LNil {
			atEnd()
		}
		return lua54.Return(state, values...)
	}))
}

func (s *stream) write(state *glua.LState) int {
	if s.out == nil {
		return results(state, errors.New("the stream is only for reading"))
	}
	var text []byte
	for i := 2; i <= state.GetTop(); i++ {
		text = append(text, lua54.CheckString(state, i)...)
	}
	var err error
	if s.in != nil && s.in.Buffered() > 0 {
		_, err = s.moveTo(0, io.SeekCurrent)
	}
	if err == nil {
		_, err = s.out.Write(text)
	}
	return results(state, err, state.Get(1))
}

func (s *stream) seek(state *glua.LState) int {
	whence := io.SeekCurrent
	if state.Get(2) != glua.LNil {
		whence = state.CheckOption(2, []string{io.SeekStart: "set", io.SeekCurrent: "cur", io.SeekEnd: "end"})
	}
	if s.file == nil {
		return results(state, errors.New("a standard stream cannot seek"))
	}
	var offset int64
	if state.Get(3) != glua.LNil {
		offset = lua54.CheckInteger(state, 3)
	}
	position, err := s.moveTo(offset, whence)
	return results(state, err, glua.LNumber(position))
}

// moveTo seeks from the position that the script has read to, and discards what was buffered beyond it.
func (s *stream) moveTo(offset int64, whence int) (int64, error) {
	if whence == io.SeekCurrent {
		offset -= int64(s.in.Buffered())
	}
	position, err := s.file.Seek(offset, whence)
	if err == nil {
		s.in.Reset(s.file)
	}
	return position, err
}

func (s *stream) flush(state *glua.LState) int { return lua54.Return(state, glua.LTrue) }

func (s *stream) close(state *glua.LState) int {
	if s.file == nil {
		return results(state, errors.New("a standard stream cannot be closed"))
	}
	s.closed = true
	return results(state, s.file.Close(), glua.LTrue)
}
