// Singlefile is a game that reads its own assets, wherever they are. From the
// repository's root:
//
//	go build -o game ./examples/singlefile
//	./game --rpak examples/sample                           # loose files
//	gamepak pack examples/sample -o game --append-to game
//	./game                                                  # one file
//
// Whatever is in a folder called mods overrides the game's own files.
package main

import (
	"context"
	"fmt"
	"image/png"
	"io/fs"
	"log"

	"github.com/gamepak/gamepak/vfs"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	found, err := vfs.Discover(vfs.DiscoverOptions{})
	if err != nil {
		return err
	}
	fmt.Println("assets:", found)

	var assets vfs.FS
	defer assets.Close()
	if err := assets.Mount(found.Layer); err != nil {
		return err
	}
	for _, problem := range assets.MountMods(context.Background(), "mods") {
		log.Print(problem)
	}
	return play(&assets)
}

// play knows nothing of packs: any fs.FS will do.
func play(assets fs.FS) error {
	f, err := assets.Open("textures/brick.png")
	if err != nil {
		return err
	}
	defer f.Close()
	brick, err := png.Decode(f)
	if err != nil {
		return err
	}
	fmt.Println("brick:", brick.Bounds().Size())

	text, err := fs.ReadFile(assets, "locale/en.txt")
	fmt.Print(string(text))
	return err
}
