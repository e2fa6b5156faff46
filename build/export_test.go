package build

import (
	"os"
	"path/filepath"

	"github.com/gamepak/gamepak/internal/fileio"
)

// Restamp makes the state accept the packs as they now are, as if they had changed without a write.
func Restamp(buildFile string) error {
	s := loadState(statePath(buildFile))
	for key, r := range s {
		info, err := os.Stat(absolute(filepath.Dir(buildFile), key))
		if err != nil {
			return err
		}
		r.Stamp = fileio.StampOf(info)
		s[key] = r
	}
	return s.save(statePath(buildFile))
}

// SetEncoderVersion makes builds pass for those of another version, until restore is called.
func SetEncoderVersion(version string) (restore func()) {
	actual := encoderVersion
	encoderVersion = func() string { return version }
	return func() { encoderVersion = actual }
}
