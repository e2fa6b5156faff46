package disk_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestRenameWaitsForAScannerThatHoldsTheNewFile(t *testing.T) {
	dir := t.TempDir()
	staged, target := filepath.Join(dir, "staged"), filepath.Join(dir, "target")
	testkit.Must(t, os.WriteFile(staged, []byte("new"), 0o666))
	scanner, err := os.Open(staged) // it does not share deletion
	testkit.Must(t, err)
	defer scanner.Close()
	if err := disk.OS.Rename(staged, target); !errors.Is(err, disk.ErrInUse) {
		t.Errorf("while it is held: %v", err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = scanner.Close() })
	if err := disk.OS.Rename(staged, target); err != nil {
		t.Errorf("when it is held for a moment: %v", err)
	}
}
