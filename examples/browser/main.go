//go:build js && wasm

// Browser is a game for a web page. It opens a pack by its URL, draws an image
// as soon as that one file has arrived, and then loads the rest. From the repository's root:
//
//	mkdir site
//	GOOS=js GOARCH=wasm go build -o site/game.wasm ./examples/browser
//	cp examples/browser/index.html examples/browser/page.js "$(go env GOROOT)/lib/wasm/wasm_exec.js" site
//	gamepak pack examples/sample -o site/game.rpak
//
// Then serve site with any static web server. For the page's button to work,
// publish a newer pack beside it:
//
//	gamepak keygen -o release
//	cp release.pub site
//	gamepak publish newer/game.rpak --to site/releases --key release.key
package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io/fs"
	"slices"
	"syscall/js"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/remote"
)

const titleImage = "textures/brick.png"

func main() {
	js.Global().Set("loadAndShow", promised(loadAndShow))
	js.Global().Set("updateAndShow", promised(updateAndShow))
	select {} // stay alive for the page's calls
}

// loadAndShow takes the pack's URL, the canvas, and a function to tell of the share that has loaded.
func loadAndShow(args []js.Value) (any, error) {
	ctx := context.Background()
	pack, err := remote.OpenPack(ctx, args[0].String()) // fetches the index only
	if err != nil {
		return nil, err
	}
	defer pack.Close()
	if err := drawTitle(pack, args[1]); err != nil {
		return nil, err
	}

	// The player has something to look at. The page stays responsive while the rest arrives.
	rest := slices.DeleteFunc(slices.Collect(pack.Paths()), func(name string) bool { return name == titleImage })
	level, err := gamepak.Load(ctx, pack, rest, gamepak.LoadOptions{
		Progress: func(p gamepak.Progress) { args[2].Invoke(float64(p.Done) / float64(max(p.Total, 1))) },
	})
	return fmt.Sprintf("Loaded %d files in %s", 1+len(level), pack.Format()), err
}

func drawTitle(assets fs.FS, canvas js.Value) error {
	data, err := fs.ReadFile(assets, titleImage)
	if err != nil {
		return err
	}
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	brick := image.NewNRGBA(decoded.Bounds())
	draw.Draw(brick, brick.Rect, decoded, image.Point{}, draw.Src)

	pixels := js.Global().Get("ImageData").New(brick.Rect.Dx(), brick.Rect.Dy())
	js.CopyBytesToJS(pixels.Get("data"), brick.Pix)
	canvas.Set("width", brick.Rect.Dx())
	canvas.Set("height", brick.Rect.Dy())
	canvas.Call("getContext", "2d").Call("putImageData", pixels, 0, 0)
	return nil
}

// promised makes f a JavaScript function that returns a Promise. It runs on a
// goroutine of its own, because a callback that blocks would stop the page.
func promised(f func(args []js.Value) (any, error)) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any {
		pending := js.Global().Get("Promise").Call("withResolvers")
		go func() {
			if result, err := f(args); err != nil {
				pending.Call("reject", js.Global().Get("Error").New(err.Error()))
			} else {
				pending.Call("resolve", result)
			}
		}()
		return pending.Get("promise")
	})
}
