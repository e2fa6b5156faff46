package renzora

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/renzora/internal/glb"
)

// followURIs looks up each packed model's URIs as the engine does, cleaning
// nothing, and returns what they lead to.
func followURIs(t *testing.T, pack tree) (found []string) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(pack)) {
		document := pack[name]
		if file, err := glb.Split([]byte(document)); err == nil {
			document = string(file.JSON)
		}
		for _, r := range refs.GLTF(document) {
			if dir, _ := path.Split(name); r.Need == refs.Required {
				content, ok := pack[dir+r.Text]
				if !ok {
					t.Errorf("%s: the pack has no %s", name, dir+r.Text)
				}
				found = append(found, content)
			}
		}
	}
	return found
}

func TestPackedModelsPointToNamesThatAPackHas(t *testing.T) {
	const document = `{"images":[{"uri":"../textures/a%20b.png"},{"uri":"./c.png"},` +
		`{"uri":"sub\\d.png"},{"uri":"_root/textures/a%20b.png"}]}`
	pack := export(t, tree{
		"main.bsn": naming("m/a.glb", "m/b.gltf"), "m/a.glb": glbOf(document), "m/b.gltf": "\ufeff" + document,
		"textures/a b.png": "1", "m/c.png": "2", "m/sub/d.png": "3", "m/_root/textures/a b.png": "4",
	}.folder(t), ExportOptions{Strict: true})
	if got := strings.Join(followURIs(t, contents(t, pack)), ""); got != "12341234" {
		t.Errorf("the URIs lead to %q", got)
	}
	a, err := gamepak.Open(pack)
	testkit.Must(t, err)
	defer a.Close()
	original, _ := a.Entry("textures/a b.png")
	if alias, ok := a.Entry("m/_root_/textures/a b.png"); !ok || alias.Offset != original.Offset {
		t.Errorf("%+v does not share the extent of %+v", alias, original)
	}
}

func TestLODs(t *testing.T) {
	island, err := os.ReadFile(filepath.Join(sample, "models", "island.glb"))
	testkit.Must(t, err)
	artists := glbOf("{}")
	dir := tree{
		"main.bsn": naming("a.glb.d/m.glb", "a.glb.d/own.glb", "bad.glb"), "textures/grass.png": "",
		"bad.glb":       "not a model",
		"a.glb.d/m.glb": string(island), "a.glb.d/own.glb": string(island), "a.glb.d/own_lod1.glb": artists,
	}.folder(t)
	result, err := Export(t.Context(), dir, filepath.Join(t.TempDir(), "game.rpak"),
		ExportOptions{LODs: 2, OptimizeMeshes: true})
	testkit.Must(t, err)
	pack := contents(t, result.Outputs[0])
	models := slices.DeleteFunc(slices.Sorted(maps.Keys(pack)),
		func(name string) bool { return refs.Ext(name) != "glb" })
	if got, want := strings.ReplaceAll(strings.Join(models, " "), "a.glb.d/",
		""), "m.glb m_lod1.glb m_lod2.glb own.glb own_lod1.glb own_lod2.glb bad.glb"; got != want {
		t.Errorf("models: %s, want %s", got, want)
	}
	if pack["a.glb.d/own_lod1.glb"] != artists {
		t.Error("the artist's own LOD was replaced")
	}
	if len(pack["a.glb.d/m_lod2.glb"]) >= len(pack["a.glb.d/m_lod1.glb"]) ||
		len(pack["a.glb.d/m_lod1.glb"]) >= len(island) {
		t.Error("the levels do not shrink")
	}
	if pack["bad.glb"] != "not a model" ||
		!strings.Contains(fmt.Sprint(result.Report.Findings), "bad.glb: warning: left as it is") {
		t.Errorf("an unparsable model should ship as it is, with a warning: %q", result.Report.Findings)
	}
	if n := len(followURIs(t, pack)); n != 5 {
		t.Errorf("%d models have their texture, want 5", n)
	}
}

func TestTheEnginesOwnAssetsShipWithAllThatTheyNameAndNoMore(t *testing.T) {
	dir := tree{}.folder(t)
	testkit.Must(t, os.CopyFS(dir, os.DirFS(testkit.Outside(t, "data/renzora-assets"))))
	testkit.Must(t, os.CopyFS(filepath.Join(dir, "models"), os.DirFS(testkit.Outside(t, "data/glb"))))
	var named []string
	for _, pattern := range []string{"ui/*.html", "materials/[0-4]*.material", "particles/[a-f]*", "models/*.glb"} {
		matches, err := fs.Glob(os.DirFS(dir), pattern)
		testkit.Must(t, err)
		named = append(named, matches...)
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "main.bsn"), []byte(naming(named...)), 0o666))

	// The expected templates come from a cruder reading, which shares no code with the scanner.
	comment, template := regexp.MustCompile(`(?s)<!--.*?-->`), regexp.MustCompile(`template="([^"]+)"`)
	want := append([]string{projectFile, "main.bsn", "models/Textures/colormap.png"}, named...)
	for i := 0; i < len(want); i++ {
		data, err := os.ReadFile(filepath.Join(dir, want[i]))
		testkit.Must(t, err)
		for _, m := range template.FindAllSubmatch(comment.ReplaceAll(data, nil), -1) {
			if !slices.Contains(want, string(m[1])) {
				want = append(want, string(m[1]))
			}
		}
	}
	slices.Sort(want)
	pack := contents(t, export(t, dir, ExportOptions{Strict: true}))
	if got := slices.Sorted(maps.Keys(pack)); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	t.Logf("%d files named, %d shipped, %d URIs", len(named), len(pack), len(followURIs(t, pack)))
}
