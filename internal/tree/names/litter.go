package names

import "strings"

// Litter reports whether a slash-separated path is, or lies in, something that
// an operating system or an editor leaves in folders: thumbnails, folder
// settings, resource forks, backups and lock files.
func Litter(name string) bool {
	for segment := range strings.SplitSeq(name, "/") {
		if isLitter(segment) {
			return true
		}
	}
	return false
}

// These are compared without regard to case, as on the systems that make them.
var (
	litterNames = []string{
		".DS_Store", "__MACOSX", "Icon\r", ".AppleDouble", ".Spotlight-V100", ".Trashes", ".fseventsd", // macOS
		"Thumbs.db", "ehthumbs.db", "ehthumbs_vista.db", "desktop.ini", // Windows
		"$RECYCLE.BIN", "System Volume Information",
		".directory", "lost+found", "@eaDir", // KDE, fsck, Synology
	}
	litterSuffixes = []string{
		"~", ".bak", ".blend1", ".blend2", "-autosave.kra", // backups
		":Zone.Identifier", "\uf03aZone.Identifier", ":encryptable", // NTFS streams, as WSL copies them
	}
)

func isLitter(base string) bool {
	if len(base) < 2 {
		return false
	}
	switch last := base[len(base)-1]; {
	case base[0] == '#' && last == '#', base[:2] == ".#": // Emacs
		return true
	case base[:2] == "._", base[:2] == "~$", strings.HasPrefix(base, ".~lock."): // macOS, Office, LibreOffice
		return true
	case base[0] == '.' && (strings.HasSuffix(base, ".swp") || strings.HasSuffix(base, ".swo")): // Vim
		return true
	}
	for _, name := range litterNames {
		if len(base) == len(name) && strings.EqualFold(base, name) {
			return true
		}
	}
	for _, suffix := range litterSuffixes {
		if start := len(base) - len(suffix); start > 0 && strings.EqualFold(base[start:], suffix) {
			return true
		}
	}
	return false
}
