package writer

import (
	"errors"
	"fmt"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fores"
	"github.com/gamepak/gamepak/internal/pack"
)

// ErrRemovesMost means that a result would lack most of the files of the pack that it replaces or changes.
// The usual cause is a folder that holds only the changes, or a mistyped pattern.
var ErrRemovesMost = errors.New("refusing to remove most of the pack")

// A lossGuard refuses the mistakes in a call of [Writer.AddSources] that would lose files.
type lossGuard struct {
	w       *Writer
	options SourceOptions
	layers  []*layer
}

func (g lossGuard) replaces(l *layer) bool {
	output := g.options.Folder.Output
	return output != "" && l.archive != nil && readsFrom(l.archive, disk.OrOS(g.w.options.Disk), output)
}

// checkOrder is for a pack that has more files than all the layers before it. If it replaces some of theirs, it is
// probably the game, named after its mod.
func (g lossGuard) checkOrder(game *layer, earlier []*layer, replaced map[*layer]int) error {
	for _, l := range earlier {
		if replaced[l] == 0 {
			continue
		}
		problem := fmt.Sprintf("%s overrides %d of the files of %s, because later sources win; name the game first",
			game.name, replaced[l], l.name)
		if g.replaces(l) && !g.w.options.Force {
			return fmt.Errorf("%s. Those files of the output would be lost: %w", problem, ErrWouldReplace)
		}
		g.w.warn("%s", problem)
	}
	return nil
}

// checkBase is for a mod that removes some of the files of base.
func (g lossGuard) checkBase(base *layer, removed []string) error {
	if g.replaces(base) {
		return fmt.Errorf("the mod is for %s, and cannot take its place; choose another output", base.name)
	}
	return g.checkRemoval(base, removed)
}

func (g lossGuard) checkRemoval(from *layer, removed []string) error {
	if total := len(from.paths()); 2*len(removed) > total && !g.options.AllowRemoval {
		return fmt.Errorf("%s: %w: the result lacks %d of its %d files, such as %s",
			from.name, ErrRemovesMost, len(removed), total, removed[0])
	}
	return nil
}

// checkResult looks at what is lost when files replace the output.
func (g lossGuard) checkResult(files overlay) error {
	for _, l := range g.layers {
		if g.replaces(l) {
			return g.checkRemoval(l, files.lacks(l.paths()))
		}
	}
	return g.checkOldOutput(len(files))
}

// checkOldOutput refuses to replace a pack with one that has under a tenth as many files. That happens when a modder
// forgets to name the game before the changes.
func (g lossGuard) checkOldOutput(files int) error {
	output := g.options.Folder.Output
	if output == "" || g.options.AllowRemoval || g.w.options.Force {
		return nil
	}
	old, err := fores.Open(pack.Opener{NoMmap: true, Disk: g.w.options.Disk}, fores.PairOf(output))
	if err != nil {
		return nil //nolint:nilerr // there is no pack to lose
	}
	defer old.Close()
	if pack.IsZip(old) || old.Len() <= 10*max(files, 1) {
		return nil
	}
	return fmt.Errorf("%s: %w: it has %d files, and the new pack would have %d",
		output, ErrRemovesMost, old.Len(), files)
}
