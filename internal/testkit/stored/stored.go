// Package stored holds files that gamepak wrote at commit eb39966, and tests that
// they still open whole. They stand for what users have on disk: never make them again.
//
//	files/v1 to v3       what was packed
//	packs                v1 in each format, and appended to a program
//	pair                 Core is v1 patched to v2 and v3; Sfx is v3/sfx; the index covers both
//	keys                 a throwaway key pair with no password
//	store                releases 1 to 3 of game.rpak, game.rayzr and game.fores, in release format 1
//	player               updated to release 1, and then to 2
//	interrupted-update   the same, killed halfway through downloading release 3
//	interrupted-install  killed halfway through its first download, of release 3
package stored

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

// Copy returns a temporary copy of one of the folders above.
func Copy(t testing.TB, name string) string {
	t.Helper()
	dir := t.TempDir()
	source := filepath.Join(testkit.Root(), "internal", "testkit", "stored", "testdata", name)
	testkit.Must(t, os.CopyFS(dir, os.DirFS(source)))
	return dir
}
