package launcher

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/consistent"
)

const (
	lockSuffix    = ".running"
	restartSuffix = ".restart"
	// switchPatience is how long one start waits for another to switch releases.
	switchPatience = time.Minute
)

// A session is one start of the game. While the game runs it holds a lock on a file of its own,
// which the system releases even after a crash. A game still starts if no lock can be had.
type session struct {
	path string    // of its files, without their suffixes
	lock io.Closer // nil until it begins, and if it is the launcher's
}

func sessionsDir(dir string) string { return filepath.Join(dir, consistent.Records, "running") }

func newSession(dir string) *session {
	return &session{path: filepath.Join(sessionsDir(dir), rand.Text())}
}

// joinLauncher makes s the session of the launcher that started this program from
// the same folder, and reports whether there is one.
func (s *session) joinLauncher() bool {
	path, ok := strings.CutSuffix(os.Getenv(restartVariable), restartSuffix)
	if !ok {
		return false
	}
	own := filepath.Join(filepath.Dir(s.path), filepath.Base(path))
	if _, err := os.Stat(own + lockSuffix); err != nil {
		return false
	}
	s.path = own
	return true
}

// exclusively calls do while no other session begins or switches releases.
func (s *session) exclusively(ctx context.Context, do func()) {
	ctx, cancel := context.WithTimeout(ctx, switchPatience)
	defer cancel()
	dir := filepath.Dir(s.path)
	_ = os.MkdirAll(dir, 0o777) // locking it fails too
	if lock, err := disk.WaitLock(ctx, disk.OS, dir); err == nil {
		defer lock.Close()
	}
	do()
}

// begin marks the game as running.
func (s *session) begin(ctx context.Context) {
	if s.lock != nil {
		return
	}
	s.exclusively(ctx, func() {
		s.othersRunning() // to delete what crashes left
		if f, err := disk.OS.Edit(s.path + lockSuffix); err == nil {
			s.lock = f
		}
	})
}

// othersRunning reports whether another session has begun and not ended. It deletes the files of those that crashed.
func (s *session) othersRunning() (running bool) {
	dir := filepath.Dir(s.path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		other, ok := strings.CutSuffix(filepath.Join(dir, entry.Name()), lockSuffix)
		if !ok || other == s.path {
			continue
		}
		f, err := disk.OS.Edit(other + lockSuffix)
		if err == nil {
			(&session{other, f}).close()
		}
		running = running || errors.Is(err, disk.ErrLocked)
	}
	return running
}

func (s *session) restartFile() string { return s.path + restartSuffix }

func (s *session) restartRequested() bool {
	_, err := os.Stat(s.restartFile())
	return err == nil
}

// close ends the session. What it fails to delete, the next one does.
func (s *session) close() {
	_ = os.Remove(s.restartFile())
	if s.lock != nil {
		_ = s.lock.Close()
		_ = os.Remove(s.path + lockSuffix)
		s.lock = nil
	}
}
