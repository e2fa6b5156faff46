package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gamepak/gamepak/internal/testkit"
)

func TestAZIPFileByURLIsDownloadedOnlyForAWholeJob(t *testing.T) {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(300) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: fmt.Sprint("file", i)})
		testkit.Must(t, err)
		_, err = member.Write(bytes.Repeat([]byte{byte(i)}, 10_000))
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	var requests, sent atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		var first, last int64
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
			sent.Add(last - first + 1)
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.Bytes()))
	}))
	defer server.Close()
	dir, temp := t.TempDir(), t.TempDir()
	t.Chdir(dir)
	t.Setenv("TMPDIR", temp)
	whole := int64(file.Len())
	for _, job := range []struct {
		args     string
		maxBytes int64
	}{
		{"convert URL -o game.rpak", whole},
		{"extract URL -o all", whole},
		{"diff --exit-code URL game.rpak", whole},
		{"diff --exit-code all game.rpak", 0},
		{"extract URL -o one file7", whole / 10},
		{"pack URL -o one.rpak --include file7", whole / 10},
	} {
		args := strings.Fields(strings.Replace(job.args, "URL", server.URL+"/game.zip", 1) + " --quiet")
		if code := run(t.Context(), newConsole(os.Stdout, os.Stderr), args); code != 0 {
			t.Fatalf("%s: exit code %d", job.args, code)
		}
		if n, size := requests.Swap(0), sent.Swap(0); n > 10 || size > job.maxBytes {
			t.Errorf("%s: %d requests for %d bytes", job.args, n, size)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(temp, "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
