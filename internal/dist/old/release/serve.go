package release

import (
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/dist/old/store"
)

// Handler serves the channels and objects of a release folder, with ranges and
// the right cache headers. It serves nothing else that lies there, such as a key.
func Handler(dir string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "releases are read-only", http.StatusMethodNotAllowed)
			return
		}
		name := strings.TrimPrefix(r.URL.Path, "/")
		caching := cachingOf(name)
		if caching == "" {
			http.NotFound(w, r)
			return
		}
		f, err := os.OpenInRoot(dir, name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		defer f.Close()
		w.Header().Set("Cache-Control", caching)
		w.Header().Set("Content-Type", "application/octet-stream")
		// With no time given, two releases within one second cannot be mistaken for one.
		http.ServeContent(w, r, "", time.Time{}, f)
	})
}

// cachingOf returns the Cache-Control of a file, or "" if it is none of a store's.
func cachingOf(name string) string {
	switch dir, base := path.Split(name); {
	case dir == manifest.ChannelDir+"/" && manifest.CheckChannel(base) == nil:
		return store.CacheChannel
	case dir == manifest.ObjectDir+"/" && new(manifest.Sum).UnmarshalText([]byte(base)) == nil:
		return store.CacheObject
	}
	return ""
}
