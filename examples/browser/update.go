//go:build js && wasm

package main

import (
	"context"
	"fmt"
	"syscall/js"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/update"
)

const packName = "game.rpak"

// memory is the game's folder. The first update fills it, and later ones fetch only
// what changed. It lasts until the page is reloaded.
var memory = disk.NewMemory()

// updateAndShow takes the releases' URL, the public key and the canvas. A real
// game would embed the key, so that it does not come from the host it vouches for.
func updateAndShow(args []js.Value) (any, error) {
	key, err := update.ParseKey([]byte(args[1].String()))
	if err != nil {
		return nil, err
	}
	options := update.Options{Keys: []minisign.PublicKey{key}, Disk: memory}
	result, err := update.Run(context.Background(), args[0].String(), ".", options)
	if err != nil {
		return nil, err
	}
	pack, err := gamepak.Opener{Disk: memory}.Open(packName)
	if err != nil {
		return nil, err
	}
	defer pack.Close()
	status := fmt.Sprintf("Release %d: %d files, for %d bytes",
		result.Release.Sequence, pack.Len(), result.Traffic.Bytes)
	return status, drawTitle(pack, args[2])
}
