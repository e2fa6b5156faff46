package testkit

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

// Noise returns n bytes that do not compress. They depend only on seed.
func Noise(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b) // never fails
	return b
}

// Text returns n bytes that compress about as scene files do. They depend only on seed.
func Text(seed byte, n int) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	kinds := []string{"crate", "torch", "door", "slime", "coin", "lever"}
	b := make([]byte, 0, n+100)
	for len(b) < n {
		b = fmt.Appendf(b, "{\"kind\": %q, \"at\": [%d, %d], \"visible\": true},\n", kinds[random.IntN(len(kinds))],
			random.IntN(4096), random.IntN(64))
	}
	return b[:n]
}

// Files is file contents by path.
type Files map[string][]byte

// With returns a copy of the files in which name has that content.
func (f Files) With(name string, content []byte) Files {
	f = maps.Clone(f)
	f[name] = content
	return f
}

// FS returns the files as a file system.
func (f Files) FS() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: content}
	}
	return fsys
}

// Folder writes the files to a new temporary folder, and returns it.
func (f Files) Folder(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, filepath.FromSlash(name))
		Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		Must(t, os.WriteFile(path, content, 0o666))
	}
	return dir
}

// Symlink makes a symbolic link, or skips the test where it cannot.
func Symlink(t testing.TB, target, link string) {
	t.Helper()
	err := os.Symlink(filepath.FromSlash(target), link)
	if err == nil {
		_, err = os.Lstat(link) // Wine reports success and makes nothing
	}
	if err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
}
