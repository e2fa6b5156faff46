package fileio

import "io/fs"

// IsFile reports whether the mode that Stat gives is that of a file with
// content. Go calls the cloud placeholders of Windows, such as OneDrive's,
// irregular, but they read like any other file.
func IsFile(mode fs.FileMode) bool { return mode.Type()&^fs.ModeIrregular == 0 }
