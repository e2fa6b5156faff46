package launcher

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gamepak/gamepak/internal/dist/consistent"
	"github.com/gamepak/gamepak/update"
)

// current returns the folder that holds a whole release, and that release's program.
func (g *game) current() (dir, program string, err error) {
	dir = g.Dir
	r, err := g.own.current(dir)
	if err != nil && g.readOnly != "" {
		if shipped, shippedErr := g.shipped.current(g.readOnly); shippedErr == nil {
			dir, r, err = g.readOnly, shipped, nil
		}
	}
	if err == nil && r.Launch == "" {
		err = errNoLaunch
	}
	return dir, filepath.Join(dir, filepath.FromSlash(r.Launch)), err
}

// A releaseCache saves reading a folder's state again, which for many files is most of what a start costs.
type releaseCache struct {
	mu      sync.Mutex
	state   fs.FileInfo // nil if there is no release
	release update.Release
}

// current is [update.Current].
func (c *releaseCache) current(dir string) (r update.Release, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, noSwitch := os.Stat(filepath.Join(dir, consistent.Journal))
	state, _ := os.Stat(filepath.Join(dir, consistent.State))
	if noSwitch != nil && os.SameFile(state, c.state) && state.ModTime().Equal(c.state.ModTime()) {
		return c.release, nil
	}
	if r, err = update.Current(dir, update.Options{}); err == nil {
		c.state, c.release = state, r
	}
	return r, err
}
