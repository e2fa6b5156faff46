package main

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gamepak/gamepak/internal/testkit"
)

// host serves the script's folder, as any static host would, at $URL.
func host(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.FileServer(http.Dir(ts.MkAbs("."))))
	ts.Defer(server.Close)
	ts.Setenv("URL", server.URL)
}

func TestServePrintsItsURLAndStopsCleanly(t *testing.T) {
	dir := testkit.Files{"channels/stable": []byte("manifest")}.Folder(t)
	r, w, err := os.Pipe()
	testkit.Must(t, err)
	defer r.Close()
	ctx, stop := context.WithCancel(t.Context())
	code := make(chan int, 1)
	go func() {
		defer w.Close()
		code <- run(ctx, newConsole(w, os.Stderr), []string{"serve", dir, "--addr", "127.0.0.1:0"})
	}()
	url, err := bufio.NewReader(r).ReadString('\n')
	testkit.Must(t, err)
	resp, err := http.Get(strings.TrimSpace(url) + "/channels/stable")
	testkit.Must(t, err)
	testkit.Must(t, resp.Body.Close())
	if stop(); resp.ContentLength != int64(len("manifest")) || <-code != 0 {
		t.Errorf("got %s, or another exit code than 0", resp.Status)
	}
}
