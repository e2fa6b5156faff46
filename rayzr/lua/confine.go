package lua

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/gamepak/gamepak/rayzr"
)

// harmless lists the members of the standard libraries that reach nothing outside the state.
var harmless = map[string][]string{
	"io":      nil,
	"os":      {"clock", "date", "difftime", "time"},
	"debug":   {"traceback"}, // the rest could fetch an unconfined function from the call stack
	"package": {"loaded", "preload", "loaders", "config", "path", "cpath", "seeall"},
}

func (b *Binding) confine(state *glua.LState) {
	for name, kept := range harmless {
		if table := library(state, name); table != nil {
			keepOnly(table, kept)
		}
	}
	if table := library(state, "io"); table != nil {
		installIO(state, table, b.folder, cmp.Or[io.Writer](b.options.Stdout, os.Stdout))
	}
	if table := library(state, "os"); table != nil {
		state.SetFuncs(table, map[string]glua.LGFunction{"remove": b.remove, "rename": b.rename})
	}
	// The first searcher is package.preload; the others read any file.
	if searchers, ok := state.GetField(state.Get(glua.RegistryIndex), "_LOADERS").(*glua.LTable); ok {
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

// library returns a standard library, even one that the host has left only to require, or nil if it is not open.
func library(state *glua.LState, name string) *glua.LTable {
	member := state.GetGlobal(name)
	if loaded, ok := state.GetField(state.Get(glua.RegistryIndex), "_LOADED").(*glua.LTable); ok && member == glua.LNil {
		member = loaded.RawGetString(name)
	}
	table, _ := member.(*glua.LTable)
	return table
}

func keepOnly(table *glua.LTable, kept []string) {
	table.ForEach(func(key, _ glua.LValue) {
		if !slices.Contains(kept, key.String()) {
			table.RawSet(key, glua.LNil)
		}
	})
}

// results returns values or, as Lua's own file functions do after a failure, nil and a message.
func results(state *glua.LState, err error, values ...glua.LValue) int {
	if err != nil {
		values = []glua.LValue{glua.LNil, glua.LString(err.Error())}
	}
	for _, v := range values {
		state.Push(v)
	}
	return len(values)
}

func (b *Binding) remove(state *glua.LState) int {
	return results(state, b.folder.Remove(state.CheckString(1)), glua.LTrue)
}

func (b *Binding) rename(state *glua.LState) int {
	return results(state, b.folder.Rename(state.CheckString(1), state.CheckString(2)), glua.LTrue)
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
		return results(state, cmp.Or(err, fmt.Errorf("%s: %w", name, fs.ErrNotExist)))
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
