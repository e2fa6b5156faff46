package update

import (
	"path"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// Games often ship their default settings in the file that they later save to.
// Such a file is known by its extension, or by its name without the extension.
var (
	settingsExtensions = []string{".cfg", ".conf", ".config", ".ini", ".prefs", ".properties"}
	settingsNames      = []string{"config", "controls", "keybindings", "options", "preferences", "prefs", "settings"}
)

// isEditedSettings reports whether found, which may be nil, is the player's own version
// of a released settings file. An empty file is what a crash leaves, and does not count.
func isEditedSettings(released manifest.File, found *local.File) bool {
	if released.Kind != manifest.Plain || found == nil || found.ID == released.ID ||
		!local.IsPlain(found.Kind) || found.Damaged || found.Size == 0 {
		return false
	}
	name := strings.ToLower(path.Base(released.Path))
	extension := path.Ext(name)
	return slices.Contains(settingsExtensions, extension) ||
		slices.Contains(settingsNames, strings.TrimSuffix(name, extension))
}

// settingsToLeave returns the settings files that the player has edited, and that
// the release has not changed since the installed one, which may be nil.
func (v *inventory) settingsToLeave(installed *selection) map[string]bool {
	leave := map[string]bool{}
	if installed == nil {
		return leave
	}
	for _, f := range v.release.files {
		if isEditedSettings(f, v.survey.Files[f.Path]) {
			i, found := installed.files.Find(f.Path)
			leave[f.Path] = found && installed.files[i] == f
		}
	}
	return leave
}
