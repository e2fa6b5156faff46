package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/patch"
	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/update"
)

func patchTask(ctx context.Context, _ *meter, args []string) error {
	target, err := gamepak.ScanFolder(ctx, args[1], gamepak.FolderOptions{})
	if err != nil {
		return err
	}
	_, err = patch.Apply(ctx, gamepak.PairOf(args[0]), target, patch.Options{})
	return err
}

// updateTask serves a site on loopback, and updates a folder from it with a public key.
func updateTask(ctx context.Context, m *meter, args []string) error {
	site, dir, keyFile := args[0], args[1], args[2]
	text, err := os.ReadFile(keyFile)
	if err != nil {
		return err
	}
	key, err := update.ParseKey(text)
	if err != nil {
		return err
	}
	var served atomic.Int64
	files := release.Handler(site)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		files.ServeHTTP(countingWriter{w, &served}, r)
	}))
	var o update.Options
	o.Keys = append(o.Keys, key)
	_, err = update.Run(ctx, server.URL, dir, o)
	server.Close()
	m.figures["sent"] = float64(served.Load())
	return err
}

type countingWriter struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.total.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}
