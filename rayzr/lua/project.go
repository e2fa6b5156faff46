package lua

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	glua "github.com/yuin/gopher-lua"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/rayzr"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
	"github.com/gamepak/gamepak/rayzr/internal/lua54"
)

// maxFile is the size of the largest file that a script can read whole.
const maxFile = 1 << 30

// A projectFunction implements a function of the Project table. All their arguments are strings.
type projectFunction func(state *glua.LState, args []string) (glua.LValue, error)

func (b *Binding) functions() map[string]glua.LGFunction {
	table := map[string]glua.LGFunction{}
	// Each returns one value and never raises.
	add := func(name string, arity int, failure glua.LValue, f projectFunction) {
		table[name] = func(state *glua.LState) int {
			result := failure
			args, err := stringArgs(state, arity)
			if err == nil {
				result, err = f(state, args)
			}
			if err != nil {
				b.warn(fmt.Errorf("%s Project.%s: %w", state.Where(1), name, err))
				result = failure
			}
			state.Push(result)
			return 1
		}
	}
	add("load", 1, glua.LFalse, b.load)
	add("read_file", 1, glua.LNil, b.readFile)
	add("read_json", 1, glua.LNil, b.readJSON)
	add("has_file", 1, glua.LFalse, b.hasFile)
	add("serialize_scene", 0, glua.LString("{}"), b.serializeScene)
	add("export_rayzr", 2, glua.LFalse, b.export)
	add("export_ore", 2, glua.LFalse, b.export)
	return table
}

func stringArgs(state *glua.LState, n int) ([]string, error) {
	args := make([]string, n)
	for i := range args {
		v := state.Get(i + 1)
		if !glua.LVCanConvToString(v) {
			return nil, fmt.Errorf("argument %d must be a path, not %s", i+1, v.Type())
		}
		args[i] = lua54.CheckString(state, i+1)
	}
	return args, nil
}

func (b *Binding) warn(err error) {
	if b.options.Warn != nil {
		b.options.Warn(err)
	}
}

// load replaces the loaded project. It changes nothing if it fails.
func (b *Binding) load(_ *glua.LState, args []string) (glua.LValue, error) {
	fsys, pack, err := b.mount(args[0])
	if err != nil {
		return nil, err
	}
	project, err := rayzr.Load(fsys)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", args[0], err), pack.close())
	}
	scene, err := project.Scene("")
	if err = errors.Join(err, b.pack.close()); err != nil {
		b.warn(fmt.Errorf("%s: %w", args[0], err)) // the engine goes on without a scene
	}
	b.project, b.scene, b.pack = project, scene, pack
	return glua.LTrue, nil
}

// mount opens a folder or a package. The pack is nil for a folder.
func (b *Binding) mount(name string) (fs.FS, *pack, error) {
	local, err := b.folder.local(name)
	if err != nil {
		return nil, nil, err
	}
	if !rayzr.IsPackage(local) {
		fsys, err := fs.Sub(b.folder.root.FS(), filepath.ToSlash(local))
		return fsys, nil, err
	}
	p, err := b.folder.openPack(name)
	if err != nil {
		return nil, nil, err
	}
	return p.archive, p, nil
}

// find looks for a file in the loaded project, then in the scripts' folder.
// If it is in neither, fsys is nil.
func (b *Binding) find(name string) (fsys fs.FS, found string, err error) {
	if clean, ok := gamepak.CleanPath(name); ok && b.project != nil {
		if ok, err := isFile(b.project.FS(), clean); ok || err != nil {
			return b.project.FS(), clean, err
		}
	}
	local, err := b.folder.local(name)
	if err != nil {
		return nil, "", err
	}
	found = filepath.ToSlash(local)
	if ok, err := isFile(b.folder.root.FS(), found); !ok {
		return nil, "", err
	}
	return b.folder.root.FS(), found, nil
}

func isFile(fsys fs.FS, name string) (bool, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return false, nil
	case err != nil:
		return false, err
	case info.Size() > maxFile:
		return false, packerr.Limit("%s is larger than %d MiB", name, maxFile>>20)
	}
	return fileio.IsFile(info.Mode()), nil
}

// read returns the file that find finds. If there is none, ok is false and err is nil.
func (b *Binding) read(name string) (data []byte, ok bool, err error) {
	fsys, found, err := b.find(name)
	if fsys == nil || err != nil {
		return nil, false, err
	}
	data, err = fs.ReadFile(fsys, found)
	return data, err == nil, err
}

func (b *Binding) readFile(_ *glua.LState, args []string) (glua.LValue, error) {
	data, ok, err := b.read(args[0])
	if !ok {
		return glua.LNil, err
	}
	return glua.LString(data), nil
}

func (b *Binding) hasFile(_ *glua.LState, args []string) (glua.LValue, error) {
	fsys, _, err := b.find(args[0])
	return glua.LBool(fsys != nil), err
}

func (b *Binding) readJSON(state *glua.LState, args []string) (glua.LValue, error) {
	data, ok, err := b.read(args[0])
	if !ok {
		return nil, cmp.Or(err, fmt.Errorf("%s: %w", args[0], fs.ErrNotExist))
	}
	v, err := jsondoc.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", args[0], err)
	}
	return toLua(state, v), nil
}

func toLua(state *glua.LState, v jsondoc.Value) glua.LValue {
	if f, ok := v.Float(); ok {
		return glua.LNumber(f)
	}
	switch v.Kind() {
	case jsondoc.Bool:
		return glua.LBool(v.Bool())
	case jsondoc.String:
		return glua.LString(v.Text())
	case jsondoc.Array, jsondoc.Object:
		table, n := state.CreateTable(0, 0), 0
		for element := range v.Elements() {
			n++
			table.RawSetInt(n, toLua(state, element))
		}
		for key, member := range v.Members() {
			table.RawSetString(key.Text(), toLua(state, member))
		}
		return table
	}
	return glua.LNil
}

func (b *Binding) serializeScene(*glua.LState, []string) (glua.LValue, error) {
	if b.scene == nil {
		return glua.LString("{}"), nil
	}
	project := b.project
	if project == nil { // the host has set a scene of its own
		project = new(rayzr.Project)
	}
	scene, err := project.Upgrade(b.scene)
	if err != nil {
		return nil, err
	}
	text, err := scene.MarshalPlain()
	return glua.LString(text), err
}
