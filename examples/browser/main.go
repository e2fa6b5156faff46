//go:build js && wasm

// Browser is a game for a web page. JavaScript fetches a pack and hands over its
// bytes, and Go draws an image from it. From the repository's root:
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
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io/fs"
	"syscall/js"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
)

func main() {
	js.Global().Set("showPack", promised(func(args []js.Value) (any, error) {
		data := make([]byte, args[0].Length())
		js.CopyBytesToGo(data, args[0])
		if err := disk.WriteFile(memory, packName, data, 0o666); err != nil {
			return nil, err
		}
		pack, err := gamepak.OpenBytes(data)
		if err != nil {
			return nil, err
		}
		defer pack.Close()
		return fmt.Sprintf("%d files in %s", pack.Len(), pack.Format()), drawBrick(pack, args[1])
	}))
	js.Global().Set("updateAndShow", promised(updateAndShow))
	select {} // stay alive for the page's calls
}

func drawBrick(assets fs.FS, canvas js.Value) error {
	data, err := fs.ReadFile(assets, "textures/brick.png")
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
