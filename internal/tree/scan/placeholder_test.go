package scan

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/gamepak/gamepak/internal/testkit"
)

// Windows calls a cloud placeholder irregular, in a listing and when asked by path.
func TestACloudPlaceholderIsAFile(t *testing.T) {
	s, root, err := newScanner(testkit.Files{"a": {1}}.Folder(t), Options{})
	testkit.Must(t, err)
	info, err := fstest.MapFS{"a": {Data: []byte{1}, Mode: fs.ModeIrregular}}.Stat("a")
	testkit.Must(t, err)
	s.stat = func(string) (fs.FileInfo, error) { return info, nil }
	testkit.Must(t, s.visit(root, fs.FileInfoToDirEntry(info)))
	if len(root.children) != 1 {
		t.Errorf("left out %v", root.leftOut)
	}
}
