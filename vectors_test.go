package gamepak_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestVectors(t *testing.T) {
	runVectors(t, testkit.Vectors(), filepath.Join(testkit.Vectors(), "expected.json"))
}

func TestPacksThatTheEnginesWrote(t *testing.T) {
	runVectors(t, testkit.Outside(t, "vectors"), testkit.Outside(t, "vectors/engine/expected.json"))
}

func runVectors(t *testing.T, dir, list string) {
	var vectors []struct {
		Open, Expect, Why string
		Files             map[string]string
	}
	data, err := os.ReadFile(list)
	testkit.Must(t, errors.Join(err, json.Unmarshal(data, &vectors)))
	for _, v := range vectors {
		t.Run(v.Open, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "out")
			a, verifyErr := gamepak.Open(filepath.Join(dir, v.Open))
			extractErr := verifyErr
			if verifyErr == nil {
				defer a.Close()
				verifyErr = a.Verify(t.Context(), gamepak.VerifyOptions{})
				_, extractErr = a.Extract(t.Context(), out, gamepak.ExtractOptions{})
			}
			if v.Expect == "error" {
				kind := gamepak.ErrDamaged
				if strings.Contains(v.Open, "!/") {
					kind = nil
				} else if strings.Contains(v.Open, "version") {
					kind = gamepak.ErrVersion
				}
				wantError(t, verifyErr, kind, "")
				if v.Open == "invalid/trailing.fores" { // the engine reads it, though its packager refuses it
					testkit.Must(t, extractErr)
					return
				}
				wantError(t, extractErr, kind, "")
				if left, _ := os.ReadDir(filepath.Dir(out)); len(left) > 0 {
					t.Errorf("extracting left %v behind", left)
				}
				return
			}
			testkit.Must(t, errors.Join(verifyErr, extractErr))
			if diff := cmp.Diff(v.Files, testkit.Hashes(t, a)) + cmp.Diff(v.Files,
				testkit.Hashes(t, os.DirFS(out))); diff != "" {
				t.Errorf("%s (-want +got):\n%s", v.Why, diff)
			}
		})
	}
}

func TestWriterReproducesFOnlinesGoldenFile(t *testing.T) {
	golden, err := os.ReadFile(testkit.Outside(t, "vectors/engine/golden.fores"))
	testkit.Must(t, err)
	got := packFS(t, gamepak.Fores, mustOpenBytes(t, golden), gamepak.WriteOptions{MinGain: 100, Recompress: true})
	if !bytes.Equal(got, golden) {
		t.Errorf("got\n%x\nwant\n%x", got, golden)
	}
}

func TestCopyReencodesWhatAnEngineCannotRead(t *testing.T) {
	for _, name := range []string{"two-frames.rpak", "wide-window.rpak"} {
		data, err := os.ReadFile(filepath.Join(testkit.Vectors(), "valid", name))
		testkit.Must(t, err)
		original := mustOpenBytes(t, data)
		copied := savePack(t, packFS(t, gamepak.RPAK, original, gamepak.WriteOptions{}))
		if diff := cmp.Diff(testkit.Hashes(t, original), testkit.Strict(t, copied)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
