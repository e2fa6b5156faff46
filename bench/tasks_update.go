package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/patch"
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

// updateTask updates a folder from a URL, with a public key.
func updateTask(ctx context.Context, _ *meter, args []string) error {
	key, err := minisign.PublicKeyFromFile(args[2])
	if err == nil {
		_, err = update.Run(ctx, args[0], args[1], update.Options{Keys: []minisign.PublicKey{key}})
	}
	return err
}

// downloadTask is the least that an installer can do: save a URL to a file, hash it on the way, and sync it.
func downloadTask(ctx context.Context, _ *meter, args []string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, args[0], nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	f, err := os.Create(args[1])
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(io.MultiWriter(f, sha256.New()), response.Body, make([]byte, 256<<10))
	return errors.Join(err, f.Sync(), f.Close())
}

// interruptTask installs from a store whose host falls silent once it has sent 90% of it, and kills the
// command a second later.
func interruptTask(ctx context.Context, _ *meter, args []string) error {
	total, err := treeSize(args[0])
	if err != nil {
		return err
	}
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	server := httptest.NewServer(&host{dir: args[0], sending: func(sent int64) {
		if float64(sent) > 0.9*total {
			time.AfterFunc(time.Second, kill)
			<-ctx.Done()
		}
	}})
	defer server.Close()
	_, err = execute(ctx, "", "gamepak", "update", server.URL, args[1], "--pubkey", args[2])
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(errors.New("the install ended before it could be killed"), err)
}

// configureTask writes a launcher.toml for a URL and a public key.
func configureTask(_ context.Context, _ *meter, args []string) error {
	key, err := minisign.PublicKeyFromFile(args[2])
	if err != nil {
		return err
	}
	return create(args[0], func(w io.Writer) { fmt.Fprintf(w, "url = %q\nkeys = [%q]\n", args[1], key) })
}

// writeTask writes its other arguments to a file, with \n for a new line.
func writeTask(_ context.Context, _ *meter, args []string) error {
	text := strings.ReplaceAll(strings.Join(args[1:], " "), `\n`, "\n")
	return create(args[0], func(w io.Writer) { fmt.Fprintln(w, text) })
}
