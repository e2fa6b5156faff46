package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/rayzr"
	"github.com/gamepak/gamepak/vfs"
)

// numberedPack starts the nth of a series of packs, which share no names.
func numberedPack(n, files int) (w *gamepak.Writer, names []string, err error) {
	w = gamepak.NewWriter(gamepak.Fores, gamepak.WriteOptions{})
	for i := range files {
		names = append(names, fmt.Sprintf("art/set%02d/sprite%07d.png", i%20, n*files+i))
		err = errors.Join(err, w.AddBytes(names[i], []byte(names[i])))
	}
	return w, names, err
}

func packSet(dir string) gamepak.PackSet {
	set := gamepak.PackSet{Dirs: []string{dir}}
	for n := range 50 {
		set.Names = append(set.Names, fmt.Sprint("Pack", n))
	}
	return set
}

// fillTask writes the packs of a set.
func fillTask(ctx context.Context, _ *meter, args []string) error {
	scale, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	for n, name := range packSet(args[0]).Names {
		w, _, err := numberedPack(n, 2000*scale)
		if err == nil {
			_, err = w.WriteFile(ctx, filepath.Join(args[0], name+".fores"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func indexTask(ctx context.Context, _ *meter, args []string) error {
	_, err := packSet(args[0]).WriteIndex(ctx)
	return err
}

func mountTask(_ context.Context, _ *meter, args []string) error {
	a, err := packSet(args[0]).Open()
	if err != nil {
		return err
	}
	return a.Close()
}

func layersTask(ctx context.Context, m *meter, args []string) error {
	layers, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	stack := vfs.New(vfs.Options{})
	var lowest []string
	for n := range layers {
		w, names, err := numberedPack(n, 100)
		if err != nil {
			return err
		}
		pack, err := w.Bytes(ctx)
		if err != nil {
			return err
		}
		a, err := gamepak.OpenBytes(pack)
		if err == nil {
			err = stack.Mount(vfs.Layer{Name: strconv.Itoa(n), FS: a})
		}
		if err != nil {
			return err
		}
		if n == 0 {
			lowest = names
		}
	}
	return m.lookUp(lowest, func(name string) bool { _, err := stack.Which(name); return err == nil })
}

func sceneTask(_ context.Context, m *meter, args []string) error {
	scale, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	nodes := make([]string, 50_000*scale)
	for i := range nodes {
		nodes[i] = fmt.Sprintf(`{"type": "StaticBodyNode", "name": "Crate%d", "position": [%d.5, %d], "rotation": 15,
			"physics": {"shape": {"type": "box", "size": [32, 32]}}, "children": [
			{"type": "TextureNode", "name": "Look", "texture_path": "assets/crate.png", "origin": [16, 16]}]}`,
			i, i%640, i/640)
	}
	scene := []byte(`{"name": "Yard", "root": {"children": [` + strings.Join(nodes, ",") + `]}}`)
	m.restart()
	if args[0] == "json" {
		return json.Unmarshal(scene, new(any))
	}
	_, err = rayzr.ParseScene(scene)
	return err
}
