package disk

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/windows"
)

// engineMutexName returns the name of the mutex that FOnline holds while it writes
// in a folder. It hashes the folder's real path, in lower case and with slashes.
func engineMutexName(dir string) (string, error) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	h := fnv.New64a()
	h.Write([]byte(strings.ToLower(filepath.ToSlash(path))))
	return fmt.Sprintf(`Global\FOnlineResourceWrite_%016x`, h.Sum64()), nil
}

// lockEngineMutex takes that mutex, or fails with [ErrLocked].
func lockEngineMutex(dir string) (unlock func(), err error) {
	name, err := engineMutexName(dir)
	if err != nil {
		return nil, err
	}
	wide := windows.StringToUTF16Ptr(name)
	mutex, err := windows.CreateMutex(nil, false, wide)
	if mutex == 0 {
		mutex, err = windows.OpenMutex(windows.SYNCHRONIZE, false, wide) // another user made it
	}
	locked := &fs.PathError{Op: "lock", Path: dir, Err: ErrLocked}
	switch {
	case mutex == 0 && errors.Is(err, windows.ERROR_ACCESS_DENIED):
		return nil, locked
	case mutex == 0: // no engine holds it, and this process may not make global names
		return func() {}, nil
	}

	// A mutex belongs to a thread, so one goroutine keeps its thread until the release.
	acquired, release, released := make(chan bool), make(chan struct{}), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(released)
		event, _ := windows.WaitForSingleObject(mutex, 0)
		isOurs := event == windows.WAIT_OBJECT_0 || event == windows.WAIT_ABANDONED
		if acquired <- isOurs; isOurs {
			<-release
			_ = windows.ReleaseMutex(mutex) // it fails only for a thread that does not own it
		}
		_ = windows.CloseHandle(mutex)
	}()
	if !<-acquired {
		return nil, locked
	}
	return func() {
		close(release)
		<-released
	}, nil
}
