package lua

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/gamepak/gamepak/rayzr/internal/lua54"
)

// ioLibrary replaces gopher-lua's io library, which cannot be confined to a folder.
type ioLibrary struct {
	folder        folder
	metatable     *glua.LTable
	input, output glua.LValue // the default files
}

func installIO(state *glua.LState, table *glua.LTable, f folder, stdout io.Writer) {
	l := &ioLibrary{folder: f, metatable: state.NewTable()}
	l.metatable.RawSetString("__index", l.metatable)
	l.metatable.RawSetString("__tostring", state.NewFunction(describeFile))
	for name, m := range methods {
		l.metatable.RawSetString(name, state.NewFunction(m.call))
	}
	l.input, l.output = l.wrap(state, &stream{in: bufio.NewReader(os.Stdin)}), l.wrap(state, &stream{out: stdout})
	table.RawSetString("stdin", l.input)
	table.RawSetString("stdout", l.output)
	table.RawSetString("stderr", l.wrap(state, &stream{out: os.Stderr}))
	state.SetFuncs(table, map[string]glua.LGFunction{
		"open": l.open, "lines": l.lines, "close": l.close, "type": fileType,
		"input": l.defaultFileSetter(&l.input, "r"), "output": l.defaultFileSetter(&l.output, "w"),
		"read": onDefault(&l.input, (*stream).read), "write": onDefault(&l.output, (*stream).write),
		"flush": onDefault(&l.output, (*stream).flush),
	})
}

func (l *ioLibrary) wrap(state *glua.LState, s *stream) glua.LValue {
	data := state.NewUserData()
	data.Value, data.Metatable = s, l.metatable
	return data
}

var openFlags = map[string]int{
	"r": os.O_RDONLY, "r+": os.O_RDWR,
	"w": os.O_WRONLY | os.O_CREATE | os.O_TRUNC, "w+": os.O_RDWR | os.O_CREATE | os.O_TRUNC,
	"a": os.O_WRONLY | os.O_CREATE | os.O_APPEND, "a+": os.O_RDWR | os.O_CREATE | os.O_APPEND,
}

// openPath opens the file that the first argument names.
func (l *ioLibrary) openPath(state *glua.LState, mode string) (glua.LValue, error) {
	flag, ok := openFlags[strings.Replace(mode, "b", "", 1)]
	if !ok {
		state.ArgError(2, "invalid mode")
	}
	file, err := l.folder.openFile(state.CheckString(1), flag, 0o666)
	if err != nil {
		return nil, err
	}
	return l.wrap(state, &stream{file: file, in: bufio.NewReader(file), out: file}), nil
}

func (l *ioLibrary) mustOpenPath(state *glua.LState, mode string) glua.LValue {
	file, err := l.openPath(state, mode)
	if err != nil {
		state.RaiseError("%v", err)
	}
	return file
}

func (l *ioLibrary) open(state *glua.LState) int {
	file, err := l.openPath(state, state.OptString(2, "r"))
	return results(state, err, file)
}

func (l *ioLibrary) lines(state *glua.LState) int {
	if state.Get(1) == glua.LNil {
		return openStream(state, l.input).lines(state)
	}
	s := streamOf(l.mustOpenPath(state, "r"))
	return s.iterator(state, func() { s.closed, _ = true, s.file.Close() }) // nothing was written, so nothing is lost
}

func (l *ioLibrary) close(state *glua.LState) int {
	if state.GetTop() == 0 {
		state.Push(l.output)
	}
	return methods["close"].call(state)
}

// defaultFileSetter returns io.input or io.output.
func (l *ioLibrary) defaultFileSetter(current *glua.LValue, mode string) glua.LGFunction {
	return func(state *glua.LState) int {
		if v := state.Get(1); streamOf(v) != nil {
			*current = v
		} else if v != glua.LNil {
			*current = l.mustOpenPath(state, mode)
		}
		return lua54.Return(state, *current)
	}
}

// onDefault returns a function that calls m on the default input or output file.
func onDefault(current *glua.LValue, m method) glua.LGFunction {
	return func(state *glua.LState) int {
		state.Insert(*current, 1)
		return m.call(state)
	}
}

func describeFile(state *glua.LState) int {
	if s := streamOf(state.Get(1)); s != nil && s.closed {
		return lua54.Return(state, glua.LString("file (closed)"))
	}
	return lua54.Return(state, glua.LString(fmt.Sprintf("file (%p)", state.Get(1))))
}

func fileType(state *glua.LState) int {
	switch s := streamOf(state.Get(1)); {
	case s == nil:
		return lua54.Return(state, glua.LNil)
	case s.closed:
		return lua54.Return(state, glua.LString("closed file"))
	}
	return lua54.Return(state, glua.LString("file"))
}
