package disk

import (
	"errors"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func TestLockAndTheEnginesMutexExcludeEachOther(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := fnv.New64a()
	h.Write([]byte(strings.ToLower(strings.ReplaceAll(dir, `\`, "/"))))
	name := windows.StringToUTF16Ptr(fmt.Sprintf(`Global\FOnlineResourceWrite_%016x`, h.Sum64()))

	runtime.LockOSThread() // this thread plays the engine
	defer runtime.UnlockOSThread()
	mutex, err := windows.CreateMutex(nil, true, name)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := OS.Lock(strings.ToUpper(dir) + `\`); !errors.Is(err, ErrLocked) {
		t.Errorf("while the engine writes: %v", err)
	}
	if err := windows.ReleaseMutex(mutex); err != nil {
		t.Fatal(err)
	}
	lock, err := OS.Lock(dir)
	if err != nil {
		t.Fatal(err)
	}
	if event, _ := windows.WaitForSingleObject(mutex, 0); event != uint32(windows.WAIT_TIMEOUT) {
		t.Errorf("the engine got its mutex while the folder was locked: %d", event)
	}
	if err := lock.Close(); err != nil {
		t.Fatal(err)
	}
	if event, _ := windows.WaitForSingleObject(mutex, 0); event != windows.WAIT_OBJECT_0 {
		t.Errorf("the engine did not get its mutex afterwards: %d", event)
	}
}
