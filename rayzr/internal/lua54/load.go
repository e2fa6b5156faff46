package lua54

import (
	"fmt"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

func load(state *glua.LState) int {
	source, isString := asString(state.Get(1))
	name := source
	if !isString {
		state.CheckFunction(1)
		name = "=(load)"
		err := state.GPCall(func(state *glua.LState) int {
			source = readChunk(state, state.Get(1))
			return 0
		}, state.Get(1))
		if err != nil {
			return Return(state, glua.LNil, errorValue(err))
		}
	}
	chunk, err := Compile(state, chunkName(optional(state, 2, CheckString, name)), source)
	if err != nil {
		return Return(state, glua.LNil, glua.LString(err.Error()))
	}
	return ReturnChunk(state, chunk, 3)
}

// ReturnChunk ends load or loadfile, whose arguments from position n on are a mode and an environment.
func ReturnChunk(state *glua.LState, chunk *glua.LFunction, n int) int {
	if mode := optional(state, n, CheckString, "bt"); !strings.Contains(mode, "t") {
		return Return(state, glua.LNil, glua.LString(fmt.Sprintf("attempt to load a text chunk (mode is '%s')", mode)))
	}
	if state.GetTop() > n {
		if chunk.Env = state.ToTable(n + 1); chunk.Env == nil {
			raise(state, "%s", unsupported("an environment that is not a table"))
		}
	}
	return Return(state, chunk)
}

// readChunk joins the strings that reader returns.
func readChunk(state *glua.LState, reader glua.LValue) string {
	var source strings.Builder
	for {
		value := call(state, reader)
		text, ok := asString(value)
		if !ok && value != glua.LNil {
			raise(state, "reader function must return a string")
		}
		if text == "" {
			return source.String()
		}
		source.WriteString(text)
	}
}

// chunkName returns the name that messages use for a chunk: what follows "=" or "@", or else its beginning.
func chunkName(name string) string {
	const maxLength = 45
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return name[1:]
	}
	if line, _, cut := strings.Cut(name, "\n"); cut || len(line) >= maxLength {
		name = line[:min(len(line), maxLength)] + "..."
	}
	return `[string "` + name + `"]`
}

// require differs from 5.1's in that a searcher's second result goes to the module and to the caller, and in that
// a module that failed can be required again.
func require(state *glua.LState) int {
	name := glua.LString(CheckString(state, 1))
	loaded := registry(state, "_LOADED")
	if module := state.GetTable(loaded, name); glua.LVAsBool(module) {
		return Return(state, module)
	}
	loader, origin := findLoader(state, name)
	if module := call(state, loader, name, origin); module != glua.LNil {
		state.SetTable(loaded, name, module)
	} else if state.GetTable(loaded, name) == glua.LNil {
		state.SetTable(loaded, name, glua.LTrue)
	}
	return Return(state, state.GetTable(loaded, name), origin)
}

func findLoader(state *glua.LState, name glua.LString) (loader, origin glua.LValue) {
	searchers := registry(state, "_LOADERS")
	if library := Library(state, "package"); library != nil {
		searchers = library.RawGetString("searchers")
		if loader := state.GetTable(library.RawGetString("preload"), name); loader.Type() == glua.LTFunction {
			return loader, glua.LString(":preload:")
		}
	}
	var tried strings.Builder
	for i := glua.LNumber(1); ; i++ {
		searcher := state.GetTable(searchers, i)
		if searcher == glua.LNil {
			raise(state, "module '%s' not found:%s", string(name), tried.String())
		}
		state.Call(Return(state, searcher, name)-1, 2)
		loader, origin = state.Get(-2), state.Get(-1)
		state.Pop(2)
		if loader.Type() == glua.LTFunction {
			return loader, origin
		}
		if text, ok := asString(loader); ok {
			tried.WriteString("\n\t" + text)
		}
	}
}
