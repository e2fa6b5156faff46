package rayzr

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/tree/names"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// Reasons that a file is not saved.
var (
	ErrReadOnly    = errors.New("only a project that was opened from a folder can be saved; use Marshal")
	ErrNewerFormat = errors.New("the file is of a later format, and is not overwritten")
)

// Create starts a project in dir, which must not hold one, and saves its project.json.
func Create(dir, name string) (*Project, error) {
	p := &Project{Config: loadConfig(jsondoc.Value{}), fsys: os.DirFS(dir), dir: dir}
	p.Config.Format, p.Config.Name = currentFormat, name
	if _, err := fs.Stat(p.fsys, ProjectFile); err == nil {
		return nil, &fs.PathError{Op: "create", Path: filepath.Join(dir, ProjectFile), Err: fs.ErrExist}
	}
	if err := p.SaveConfig(); err != nil {
		return nil, err
	}
	return p, nil
}

// SaveScene writes a scene to its Path, atomically. It does not add it to Config.Scenes.
func (p *Project) SaveScene(s *Scene) error { return p.save(s.Path, s.Marshal) }

// SaveConfig writes project.json, atomically.
func (p *Project) SaveConfig() error { return p.save(ProjectFile, p.Config.Marshal) }

func (p *Project) save(name string, marshal func() ([]byte, error)) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("save %q: %w", name, err)
		}
	}()
	if p.dir == "" {
		return ErrReadOnly
	}
	if !names.Valid(cleanPath(name)) {
		return errors.New("the path must name a file inside the project")
	}
	if old, err := p.readObject(name); err == nil && isNewer(old) {
		return ErrNewerFormat
	}
	data, err := marshal()
	if err != nil {
		return err
	}
	target, perm := filepath.Join(p.dir, filepath.FromSlash(cleanPath(name))), fs.FileMode(0o666)
	if info, err := os.Stat(target); err == nil {
		perm = info.Mode().Perm()
		if target, err = filepath.EvalSymlinks(target); err != nil { // a link stays a link
			return err
		}
	}
	if err := disk.MkdirAll(disk.OS, filepath.Dir(target)); err != nil {
		return err
	}
	return disk.WriteFile(disk.OS, target, data, perm)
}

func isNewer(file jsondoc.Value) bool {
	format, _ := file.Get("format").Float()
	return format >= currentFormat+1
}
