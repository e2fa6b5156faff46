package names_test

import (
	"testing"

	"github.com/gamepak/gamepak/internal/tree/names"
)

func TestLitter(t *testing.T) {
	for _, name := range []string{
		"Thumbs.db", "ui/THUMBS.DB", "ui/Desktop.ini", "__MACOSX/ui/a.png", "ui/._a.png", ".DS_Store", "ui/Icon\r",
		"$RECYCLE.BIN/S-1/a.png", "door.lua~", "#door.lua#", ".#door.lua", ".door.lua.swp", "~$prices.xlsx",
		"hero.blend1", "map.json.bak", "a.png:Zone.Identifier",
	} {
		if !names.Litter(name) {
			t.Errorf("%q is not litter", name)
		}
	}
	for _, name := range []string{
		"", ".", "~", "#", "Icon", "icon.png", "thumbs/a.png", "thumbs.db.png", "hero.blend", "a~b.png", "#1.png",
		"tiles.tmp", "level.swp", ".env", "bak",
	} {
		if names.Litter(name) {
			t.Errorf("%q is litter", name)
		}
	}
}
