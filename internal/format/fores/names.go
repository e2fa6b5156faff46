package fores

import (
	"fmt"
	"path/filepath"
	"strings"
)

// The endings of a pack's files:
//
//	X.fores           the base
//	X.patch.fores     its patch, which counts only while bound to the base's PackHash
//	X.fores.fobackup  the base, while the engine's updater replaces it
const (
	BaseSuffix   = ".fores"
	PatchSuffix  = ".patch.fores"
	BackupSuffix = ".fobackup"
)

// IsBase reports whether path is named like a base. Only such a file has a patch
// and a backup, whatever its bytes are.
func IsBase(path string) bool {
	return strings.EqualFold(filepath.Ext(path), BaseSuffix) && !IsPatch(path)
}

// IsPatch reports whether path is named like a patch.
func IsPatch(path string) bool { return strings.HasSuffix(strings.ToLower(path), PatchSuffix) }

// PatchOf returns the path of the patch beside a base, or "" for any other name.
func PatchOf(base string) string {
	if !IsBase(base) {
		return ""
	}
	return base[:len(base)-len(BaseSuffix)] + PatchSuffix
}

// CheckBaseName refuses to let a pack take the place of another's patch.
func CheckBaseName(base string) error {
	if IsPatch(base) {
		return fmt.Errorf("%s: a name that ends in %s is kept for a patch; name the pack itself, without .patch", base,
			PatchSuffix)
	}
	return nil
}
