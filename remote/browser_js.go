package remote

import (
	"context"
	"errors"
	"syscall/js"
)

// refreshCache has the browser revalidate its copy of a URL. It calls fetch
// directly, because net/http cannot set the cache mode, and a Cache-Control
// header would need a CORS preflight, which most static hosts refuse.
func refreshCache(ctx context.Context, url string) error {
	abort := js.Global().Get("AbortController").New()
	defer context.AfterFunc(ctx, func() { abort.Call("abort") })()
	options := map[string]any{"cache": "no-cache", "signal": abort.Get("signal")}
	resp, ok := await(js.Global().Call("fetch", url, options))
	if ok && resp.Get("body").Truthy() { // only a body that was read to its end is cached
		_, ok = await(resp.Get("body").Call("pipeTo", js.Global().Get("WritableStream").New()))
	}
	if !ok {
		return errors.New("the browser could not reach the host")
	}
	return nil
}

// await waits for a promise, and reports whether it was fulfilled.
func await(promise js.Value) (value js.Value, ok bool) {
	settled := make(chan js.Value, 1)
	callback := js.FuncOf(func(_ js.Value, args []js.Value) any {
		settled <- args[0].Index(0)
		return nil
	})
	defer callback.Release()
	js.Global().Get("Promise").Call("allSettled", []any{promise}).Call("then", callback)
	outcome := <-settled
	return outcome.Get("value"), outcome.Get("status").String() == "fulfilled"
}
