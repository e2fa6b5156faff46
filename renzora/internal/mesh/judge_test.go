package mesh

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

// models returns our own models and, where they are present, samples from
// other exporters, with the folder that holds those samples' textures.
func models(t *testing.T) (all map[string][]byte, textures string) {
	all = map[string][]byte{"rich.glb": richModel(24), "hill.glb": newSheet(60, hill).shuffled().model()}
	t.Run("find samples", func(t *testing.T) {
		dir := testkit.Outside(t, "data/glb")
		for _, path := range must(filepath.Glob(filepath.Join(dir, "*.glb"))) {
			all[filepath.Base(path)] = must(os.ReadFile(path))
		}
		textures = filepath.Join(dir, "Textures")
	})
	return all, textures
}

func write(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, filepath.Base(name))
	testkit.Must(t, os.WriteFile(path, data, 0o644))
	return path
}

func TestModelsDrawTheSameAndTheirLevelsShrink(t *testing.T) {
	all, _ := models(t)
	for name, model := range all {
		t.Run(name, func(t *testing.T) {
			before := parse(t, model)
			after := parse(t, optimize(t, model))
			checkSameTriangles(t, before, after)
			checkRestSurvives(t, before, after)
			size := len(model)
			for _, file := range lods(t, model, 4) {
				if file.Level == 0 {
					continue
				}
				checkRestSurvives(t, before, parse(t, file.Data))
				if len(file.Data) >= size {
					t.Errorf("level %d has %d bytes, after %d", file.Level, len(file.Data), size)
				}
				size = len(file.Data)
			}
			if size == len(model) {
				t.Error("no level was made")
			}
		})
	}
}

func TestValidatorFindsNoNewErrors(t *testing.T) {
	if exec.Command("node", "-e", `require.resolve("gltf-validator")`).Run() != nil {
		t.Skip("needs node, with npm's gltf-validator in a folder that NODE_PATH names")
	}
	var paths []string
	var originals []int // for each path, the index of the model that it was made from
	all, textures := models(t)
	for name, model := range all {
		dir, original := t.TempDir(), len(paths)
		if textures != "" {
			testkit.Must(t, os.CopyFS(filepath.Join(dir, "Textures"), os.DirFS(textures)))
		}
		for _, file := range append([]File{{Name: name, Data: model},
			{Name: "optimized.glb", Data: optimize(t, model)}}, lods(t, model, 4)...) {
			if path := write(t, dir, file.Name, file.Data); strings.HasSuffix(path, ".glb") {
				paths, originals = append(paths, path), append(originals, original)
			}
		}
	}
	var codes [][]string
	out := must(exec.Command("node", append([]string{"testdata/validate.cjs"}, paths...)...).Output())
	if err := json.Unmarshal(out, &codes); err != nil || len(codes) != len(paths) {
		t.Fatalf("the validator printed %q: %v", out, err)
	}
	for i, original := range originals {
		if i == original {
			t.Logf("%s: %d errors of its own %v", filepath.Base(paths[i]), len(codes[i]),
				slices.Compact(slices.Clone(codes[i])))
		}
		if len(codes[i]) > len(codes[original]) ||
			slices.ContainsFunc(codes[i], func(c string) bool { return !slices.Contains(codes[original], c) }) {
			t.Errorf("%s of %s has the errors %v", filepath.Base(paths[i]), filepath.Base(paths[original]), codes[i])
		}
	}
}

func TestCacheMissesAreWithinATenthOfGltfpack(t *testing.T) {
	if _, err := exec.LookPath("gltfpack"); err != nil {
		t.Skip("needs gltfpack")
	}
	all, _ := models(t)
	for name, model := range all {
		// gltfpack discards tangents that no material uses, and then merges vertices
		// that we must keep apart. A normal map makes it order the same vertices.
		f := parse(t, model)
		for _, material := range objects(f.doc["materials"]) {
			if f.count("textures") > 0 {
				maps.Copy(material, object{"normalTexture": object{"index": 0}})
			}
		}
		if f.doc["scenes"] == nil {
			f.doc["nodes"] = []any{object{"mesh": 0}, object{}, object{}}
			f.add("scenes", object{"nodes": []int{0, 1, 2}})
		}
		dir := t.TempDir()
		packed := filepath.Join(dir, "packed.glb")
		if out, err := exec.Command("gltfpack", "-noq", "-kn", "-km", "-i", write(t, dir, name, f.bytes()), "-o",
			packed).CombinedOutput(); err != nil {
			t.Fatalf("gltfpack on %s: %v\n%s", name, err, out)
		}
		ours, theirs := parse(t, optimize(t, model)), parse(t, must(os.ReadFile(packed)))
		for _, size := range []int{16, 32} {
			got, peer := ours.missRatio(size), theirs.missRatio(size)
			t.Logf("%s, cache of %d: %.3f misses a triangle, gltfpack %.3f", name, size, got, peer)
			if !(got <= 1.1*peer) {
				t.Errorf("%s misses over 10%% more than with gltfpack", name)
			}
		}
	}
}
