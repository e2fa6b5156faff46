package lua

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/gamepak/gamepak/rayzr"
)

// library says what is left of a standard library: the members that reach
// nothing outside the state, and those whose first arguments are paths.
type library struct {
	harmless []string
	paths    map[string]int
}

var libraries = map[string]library{
	"os": {[]string{"clock", "date", "difftime", "time"}, map[string]int{"remove": 1, "rename": 2}},
	"io": {
		[]string{"close", "flush", "read", "write", "type", "stdin", "stdout", "stderr"},
		map[string]int{"open": 1, "lines": 1, "input": 1, "output": 1},
	},
	// The rest of debug could fetch an unconfined function from the call stack.
	"debug":   {harmless: []string{"traceback"}},
	"package": {harmless: []string{"loaded", "preload", "loaders", "config", "path", "cpath", "seeall"}},
}

func (b *Binding) confine(state *glua.LState) {
	registry := state.Get(glua.RegistryIndex).(*glua.LTable)
	for name, rules := range libraries {
		member := state.GetGlobal(name)
		if loaded, ok := registry.RawGetString("_LOADED").(*glua.LTable); ok && member == glua.LNil {
			member = loaded.RawGetString(name) // hidden by the host, but there for require
		}
		if table, ok := member.(*glua.LTable); ok {
			b.confineLibrary(state, table, rules)
		}
	}
	// The first searcher is package.preload; the others read any file.
	if searchers, ok := registry.RawGetString("_LOADERS").(*glua.LTable); ok {
		for searchers.Len() > 1 {
			searchers.Remove(searchers.Len())
		}
		searchers.Append(state.NewFunction(b.searchModule))
	}
	replacements := map[string]glua.LGFunction{"loadfile": b.loadFile, "dofile": b.doFile}
	if b.options.Stdout != nil {
		replacements["print"] = b.print
	}
	for name, f := range replacements {
		if state.GetGlobal(name) != glua.LNil {
			state.Register(name, f)
		}
	}
}

func (b *Binding) confineLibrary(state *glua.LState, table *glua.LTable, rules library) {
	members := map[string]glua.LValue{}
	table.ForEach(func(key, value glua.LValue) { members[key.String()] = value })
	for name, member := range members {
		if n := rules.paths[name]; n > 0 {
			table.RawSetString(name, state.NewFunction(b.withPathsInside(member, n)))
		} else if !slices.Contains(rules.harmless, name) {
			table.RawSetString(name, glua.LNil)
		}
	}
}

// withPathsInside wraps a function whose first n arguments may be paths.
func (b *Binding) withPathsInside(original glua.LValue, n int) glua.LGFunction {
	return func(state *glua.LState) int {
		args := state.GetTop()
		for i := 1; i <= min(n, args); i++ {
			if glua.LVCanConvToString(state.Get(i)) {
				path, err := b.folder.below(state.ToString(i))
				if err != nil {
					return failed(state, err)
				}
				state.Replace(i, glua.LString(path))
			}
		}
		state.Insert(original, 1)
		state.Call(args, glua.MultRet)
		return state.GetTop()
	}
}

// failed returns nil and a message, as Lua's own file functions do.
func failed(state *glua.LState, err error) int {
	state.Push(glua.LNil)
	state.Push(glua.LString(err.Error()))
	return 2
}

// chunk compiles a file that read_file finds. It returns nil if there is none.
func (b *Binding) chunk(state *glua.LState, name string) (*glua.LFunction, error) {
	source, ok, err := b.read(name)
	if !ok {
		return nil, err
	}
	return compile(state, name, source)
}

func (b *Binding) searchModule(state *glua.LState) int {
	files := rayzr.ModuleFiles(state.CheckString(1))
	for _, file := range files {
		chunk, err := b.chunk(state, file)
		if err != nil {
			state.RaiseError("%v", err)
		}
		if chunk != nil {
			state.Push(chunk)
			return 1
		}
	}
	state.Push(glua.LString("no file " + strings.Join(files, ", ")))
	return 1
}

func (b *Binding) loadFile(state *glua.LState) int {
	name := state.CheckString(1)
	chunk, err := b.chunk(state, name)
	if chunk == nil {
		return failed(state, cmp.Or(err, fmt.Errorf("%s: %w", name, fs.ErrNotExist)))
	}
	state.Push(chunk)
	return 1
}

func (b *Binding) doFile(state *glua.LState) int {
	state.SetTop(1)
	if b.loadFile(state) > 1 {
		state.RaiseError("%s", state.ToString(-1))
	}
	state.Call(0, glua.MultRet)
	return state.GetTop() - 1
}

func (b *Binding) print(state *glua.LState) int {
	words := make([]string, state.GetTop())
	for i := range words {
		words[i] = state.ToStringMeta(state.Get(i + 1)).String()
	}
	if _, err := fmt.Fprintln(b.options.Stdout, strings.Join(words, "\t")); err != nil {
		state.RaiseError("%v", err)
	}
	return 0
}
