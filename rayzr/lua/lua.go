// Package lua gives Lua scripts the Project table of the Rayzr engine:
//
//	Project.load(path)             true or false
//	Project.read_file(path)        the bytes, or nil
//	Project.read_json(path)        a table, or nil
//	Project.has_file(path)         whether read_file would succeed
//	Project.serialize_scene()      the current scene as JSON, or "{}"
//	Project.export_rayzr(dir, out) true or false
//
// Begin with [Run] to run a script, or with [Install] for a state of your own.
// Either way, scripts reach no file outside one folder.
//
// The interpreter is gopher-lua, which runs Lua 5.1 with goto. The engine runs
// Lua 5.4, so integer division, bitwise operators and utf8 are missing here.
package lua

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	glua "github.com/yuin/gopher-lua"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gamepak/gamepak/rayzr"
)

// Options are what a host grants a script.
type Options struct {
	// Dir is the one folder that scripts may read and write, and their working
	// directory. It is required.
	Dir string
	// Warn, if set, is told why a Project call failed, and what an export warns
	// of. As in the engine, a script sees only false or nil.
	Warn func(error)
	// Stdout, if set, takes what print and io.write write.
	Stdout io.Writer
}

// A Binding is the Project table of one Lua state. Like the state, it is for one goroutine at a time.
type Binding struct {
	options Options
	folder  folder
	project *rayzr.Project
	pack    *pack // that the project is read from
	scene   *rayzr.Scene
}

// Install adds Project to a state and lets require find modules in the loaded project.
//
// It also confines the standard libraries that the state has opened: functions
// that take a path stay inside o.Dir, and those that run programs, read the
// environment or end the process are removed. Open libraries before, not after.
//
// The state's context, if it has one, cancels a script and its exports.
func Install(state *glua.LState, o Options) (*Binding, error) {
	if o.Dir == "" {
		return nil, errors.New("lua: Options.Dir must name the folder that scripts may use")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	b := &Binding{options: o, folder: folder{root}}
	state.SetGlobal("Project", state.SetFuncs(state.NewTable(), b.functions()))
	b.confine(state)
	return b, nil
}

// Project returns the project that a script has loaded, or nil. It is valid until the next load.
func (b *Binding) Project() *rayzr.Project { return b.project }

// Scene returns the scene that serialize_scene writes, or nil. The host may edit it.
func (b *Binding) Scene() *rayzr.Scene { return b.scene }

// SetScene changes the scene that serialize_scene writes.
func (b *Binding) SetScene(s *rayzr.Scene) { b.scene = s }

// Close releases the folder and the loaded project.
func (b *Binding) Close() error {
	pack := b.pack
	b.project, b.scene, b.pack = nil, nil, nil
	return errors.Join(pack.close(), b.folder.root.Close())
}

// grace is how long a cancelled script has to clean up.
const grace = 2 * time.Second

// Run runs a script in a new state with the standard libraries, confined as by
// [Install]. name is for messages; args go to the script as arg and as "...".
//
// When ctx ends, the script is stopped. One that is stuck inside a library call,
// such as a pattern match, is left to end in the background.
func Run(ctx context.Context, name string, source []byte, args []string, o Options) error {
	state := glua.NewState(glua.Options{CallStackSize: 10_000, MinimizeStackMemory: true, RegistryMaxSize: 1 << 20, RegistryGrowStep: 4096})
	state.SetContext(ctx)
	b, err := Install(state, o)
	if err != nil {
		state.Close()
		return err
	}
	done := make(chan error, 1)
	go func() {
		defer state.Close()
		done <- errors.Join(call(state, name, source, args), b.Close())
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(grace):
		}
	}
	return cmp.Or(ctx.Err(), err)
}

func call(state *glua.LState, name string, source []byte, args []string) error {
	chunk, err := compile(state, name, source)
	if err != nil {
		return err
	}
	state.Push(chunk)
	arg := state.NewTable()
	arg.RawSetInt(0, glua.LString(name))
	for _, a := range args {
		arg.Append(glua.LString(a))
		state.Push(glua.LString(a))
	}
	state.SetGlobal("arg", arg)
	return state.PCall(len(args), 0, nil)
}

// compile takes a file as people save it, with a byte-order mark or a #! line.
func compile(state *glua.LState, name string, source []byte) (*glua.LFunction, error) {
	source, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if bytes.HasPrefix(source, []byte("#")) {
		source = append([]byte("--"), source...)
	}
	chunk, err := state.Load(bytes.NewReader(source), name)
	if err != nil {
		return nil, fmt.Errorf("%s (this is Lua 5.1, without the operators //, &, |, ~, << and >>)", strings.Join(strings.Fields(err.Error()), " "))
	}
	return chunk, nil
}
