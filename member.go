package gamepak

import (
	"errors"
	"fmt"
	"io/fs"
	"math/bits"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/format/zipmember"
)

// openPart opens a file, or the stored ZIP member that a path such as
// game.apk!/assets/game.rpak names.
func (o Opener) openPart(path string) (part, error) {
	outer, member, inZip := zipmember.Split(path, disk.OrOS(o.Disk).Stat)
	if !inZip {
		return o.openFile(path)
	}
	// The whole ZIP file is mapped for each member, which a 32-bit game has no room for.
	o.NoMmap = o.NoMmap || bits.UintSize == 32
	p, err := o.openFile(outer)
	if err != nil {
		return part{}, err
	}
	offset, size, err := o.zips.locate(p, member)
	if err != nil {
		return part{}, errors.Join(fmt.Errorf("%s: %w", outer, err), p.Close())
	}
	p.Source, p.name = p.Slice(offset, size), path
	return p, nil
}

// zipCache keeps the directories of ZIP files by path, so that a set of packs in
// an APK reads its directory once. A nil cache keeps nothing.
type zipCache struct {
	files map[string]cachedZip
}

type cachedZip struct {
	info      fs.FileInfo
	directory *zipmember.Directory
}

func newZipCache() *zipCache { return &zipCache{map[string]cachedZip{}} }

func (c *zipCache) locate(zip part, member string) (offset, size int64, err error) {
	if c == nil {
		c = newZipCache()
	}
	known, ok := c.files[zip.filePath]
	if !ok || !unchanged(known.info, zip.fileInfo) {
		if known.directory, err = zipmember.ReadDirectory(zip, zip.Size()); err != nil {
			return 0, 0, err
		}
		c.files[zip.filePath] = cachedZip{zip.fileInfo, known.directory}
	}
	return known.directory.Locate(zip, member)
}

func unchanged(was, is fs.FileInfo) bool {
	return disk.SameFile(was, is) && was.Size() == is.Size() && was.ModTime().Equal(is.ModTime())
}
