package gamepak

import (
	"errors"
	"fmt"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/zipmember"
)

// openPart opens a file, or the stored ZIP member that a path such as
// game.apk!/assets/game.rpak names.
func (o Opener) openPart(path string) (part, error) {
	outer, member, inZip := zipmember.Split(path, disk.OrOS(o.Disk).Stat)
	if !inZip {
		return o.openFile(path)
	}
	p, err := o.openFile(outer)
	if err != nil {
		return part{}, err
	}
	offset, size, err := zipmember.Locate(p, p.Size(), member)
	if err != nil {
		return part{}, errors.Join(fmt.Errorf("%s: %w", outer, err), p.Close())
	}
	p.Source, p.name = p.Slice(offset, size), path
	return p, nil
}
