// Package fakes3 is an S3 bucket in memory for tests, with the quirks that real
// servers have in conditional writes. It checks no signatures.
package fakes3

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // ETags are MD5
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gamepak/gamepak/internal/dist/store"
)

// Isolate keeps a test from the machine's AWS settings, and lets S3 stores dial
// nothing but loopback. It sets a key and a region, and makes retries quick.
func Isolate(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // to restore it afterwards
			_ = os.Unsetenv(name)
		}
	}
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home,
		"AWS_CONFIG_FILE": filepath.Join(home, "config"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(home, "keys"),
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_REGION": "us-east-1",
	} {
		t.Setenv(name, value)
	}
	before := store.S3Network
	t.Cleanup(func() { store.S3Network = before })
	store.S3Network = store.Network{
		Timeout: before.Timeout, Pause: time.Millisecond,
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if host, _, _ := net.SplitHostPort(address); !net.ParseIP(host).IsLoopback() {
				t.Errorf("an S3 store tried to reach %s", address)
				return nil, os.ErrPermission
			}
			return before.Dial(ctx, network, address)
		},
	}
}

// A Quirk is how a server treats If-Match and If-None-Match on a write.
type Quirk string

// The quirks. The zero value behaves as Amazon documents.
const (
	Rejects       Quirk = "rejects conditions"                // Backblaze B2
	BareETags     Quirk = "rejects a quoted ETag"             // Ceph, DigitalOcean Spaces
	IgnoresAbsent Quirk = "ignores conditions on absent keys" // older MinIO
	IgnoresStar   Quirk = "ignores If-None-Match"
	IgnoresAll    Quirk = "ignores conditions"
)

// A Bucket answers path-style requests for a bucket of any name. It has no multipart uploads.
type Bucket struct {
	Quirk Quirk

	mu      sync.Mutex
	objects map[string][]byte
}

// Keys lists what the bucket holds.
func (b *Bucket) Keys() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.objects))
}

func etagOf(data []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(data)) } //nolint:gosec // see the import

// Refuse answers with an S3 error.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func (b *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	_, key, _ := strings.Cut(r.URL.Path[1:], "/")
	switch data, exists := b.objects[key]; {
	case key == "":
		b.list(w, r.URL.Query().Get("prefix"))
	case r.Method == http.MethodPut:
		b.put(w, r.Header, key, body)
	case r.Method == http.MethodDelete:
		delete(b.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case !exists:
		Refuse(w, http.StatusNotFound, "NoSuchKey")
	default:
		w.Header().Set("ETag", etagOf(data))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

func (b *Bucket) list(w io.Writer, prefix string) {
	fmt.Fprint(w, "<ListBucketResult>")
	for key, data := range b.objects {
		if strings.HasPrefix(key, prefix) {
			fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size><LastModified>%s</LastModified></Contents>",
				key, len(data), time.Now().UTC().Format(time.RFC3339))
		}
	}
	fmt.Fprint(w, "</ListBucketResult>")
}

func (b *Bucket) put(w http.ResponseWriter, header http.Header, key string, body []byte) {
	old, exists := b.objects[key]
	match, mustBeAbsent, etag := header.Get("If-Match"), header.Get("If-None-Match") == "*", etagOf(old)
	switch {
	case b.Quirk == Rejects && (match != "" || mustBeAbsent):
		Refuse(w, http.StatusNotImplemented, "NotImplemented")
		return
	case b.Quirk == IgnoresAll, b.Quirk == IgnoresAbsent && !exists:
		match, mustBeAbsent = "", false
	case b.Quirk == IgnoresStar:
		mustBeAbsent = false
	case b.Quirk == BareETags:
		etag = strings.Trim(etag, `"`)
	}
	switch {
	case match != "" && !exists:
		Refuse(w, http.StatusNotFound, "NoSuchKey")
	case match != "" && match != etag, mustBeAbsent && exists:
		Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
	default:
		if b.objects == nil {
			b.objects = map[string][]byte{}
		}
		b.objects[key] = body
		w.Header().Set("ETag", etagOf(body))
	}
}
