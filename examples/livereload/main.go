// Livereload is a game that shows a text again whenever it is saved. From the
// repository's root, run it on loose files:
//
//	go run ./examples/livereload examples/sample
//
// or on packs that are rebuilt as it runs:
//
//	gamepak build examples/build --watch &
//	go run ./examples/livereload examples/build/dist/lang/en.rpak
//
// Then edit examples/sample/locale/en.txt.
package main

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/vfs"
	"github.com/gamepak/gamepak/vfs/watch"
)

const greeting = "locale/en.txt"

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: livereload FOLDER_OR_PACK...")
	}
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(paths []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	// Windows lets a build replace a pack that is open, but not one that is mapped.
	assets := vfs.New(vfs.Options{Opener: gamepak.Opener{NoMmap: true}})
	defer assets.Close()
	if err := assets.MountPath(paths...); err != nil {
		return err
	}
	// Watching starts before loading, so that no edit falls between the two.
	watcher, err := watch.New(assets, watch.Options{})
	if err != nil {
		return err
	}
	defer watcher.Close()

	show(assets)
	for ctx.Err() == nil { // the game loop
		select {
		case change := <-watcher.Changes():
			if change.Err != nil {
				log.Print(change.Err)
			}
			if slices.Contains(change.Paths, greeting) {
				show(assets)
			}
		default:
		}
		time.Sleep(time.Second / 60)
	}
	return nil
}

func show(assets fs.FS) {
	text, err := fs.ReadFile(assets, greeting)
	if err != nil {
		log.Print(err)
	}
	fmt.Printf("%s", text)
}
