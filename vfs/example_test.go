package vfs_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"testing/fstest"

	"github.com/gamepak/gamepak/vfs"
)

func ExampleDiscover() {
	// This program has no pack in it or beside it, so the loose files are chosen.
	found, err := vfs.Discover(vfs.DiscoverOptions{Loose: []string{"../examples/sample"}})
	if err != nil {
		log.Fatal(err)
	}
	defer found.Close()

	textures, _ := fs.Glob(found.FS, "textures/*.png")
	fmt.Println(found)
	fmt.Println(textures)
	// Output:
	// ../examples/sample (loose)
	// [textures/brick.png textures/grass.png]
}

func ExampleFS() {
	var assets vfs.FS
	if err := assets.MountPath("../examples/sample"); err != nil {
		log.Fatal(err)
	}
	mod := fstest.MapFS{"en.txt": {Data: []byte("door.locked = Avast!")}}
	if err := assets.Mount(vfs.Layer{Name: "pirate", FS: mod, Prefix: "locale"}); err != nil {
		log.Fatal(err)
	}
	defer assets.Close()

	text, _ := assets.ReadFile("locale/en.txt")
	layer, _ := assets.Which("locale/en.txt")
	fmt.Printf("%s (from %s)\n", text, layer)
	// Output: door.locked = Avast! (from pirate)
}

func ExampleFS_Overrides() {
	assets := vfs.New(vfs.Options{FoldNames: true})
	err := assets.Mount(
		vfs.Layer{Name: "base", FS: fstest.MapFS{"maps/town.json": {}, "maps/cave.json": {}}},
		vfs.Layer{Name: "mod", FS: fstest.MapFS{"Maps/Town.json": {}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	overrides, _ := assets.Overrides(context.Background())
	fmt.Printf("%+v\n", overrides)
	// Output: [{Path:maps/town.json Winner:mod Hidden:[base] Removed:false}]
}

func ExampleAssetReader() {
	assets, err := vfs.NewAssetReader(nil, "../examples/sample", vfs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer assets.Close()

	brick, err := assets.ReadFile(`.\textures\brick.png`)
	fmt.Printf("%.4q %v\n", brick, err)
	// Output: "\x89PNG" <nil>
}
