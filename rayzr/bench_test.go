package rayzr

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// largeScenes returns scenes of 100,000 nodes: copies of each sample scene, and one whose nodes say next to nothing.
func largeScenes(b *testing.B) map[string][]byte {
	repeat := func(nodes string, count int) []byte {
		return []byte(sceneWith(strings.Repeat(nodes+",", 100_000/count-1) + nodes))
	}
	scenes := map[string][]byte{"bare": repeat(`{"type":"Node","name":"n","position":[1,2]}`, 1)}
	for name, file := range map[string]string{"old": harbour, "new": cove} {
		s, err := openSample(b).Scene(file)
		testkit.Must(b, err)
		list := s.Root.source.Get("children").Raw()
		scenes[name] = repeat(list[1:len(list)-1], len(flat(s))/2)
	}
	return scenes
}

func BenchmarkLoadScene(b *testing.B) {
	scenes := largeScenes(b)
	for _, name := range []string{"old", "new", "bare"} {
		data := scenes[name]
		run := func(how string, load func() error) {
			b.Run(name+"/"+how, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					testkit.Must(b, load())
				}
			})
		}
		run("rayzr", func() error { _, err := ParseScene(data); return err })
		run("encoding-json", func() error { return json.Unmarshal(data, new(any)) })
	}
}

func BenchmarkLargeScene(b *testing.B) {
	component, err := openSample(b).read("components/buoy.component.json", jsondoc.MaxSize)
	testkit.Must(b, err)
	files := inMemory("main.scene.json", string(largeScenes(b)["new"]), "components/buoy.component.json",
		string(component),
		"assets/textures/lighthouse.png", qoi, "assets/textures/keeper.png", qoi, "assets/textures/barrel.png", qoi)
	p, err := Load(files)
	testkit.Must(b, err)
	s, err := p.Scene("")
	testkit.Must(b, err)
	for name, job := range map[string]func() error{
		"Marshal": func() error { _, err := s.Marshal(); return err },
		"Resolve": func() error { _, err := p.Resolve(s); return err },
		"SVG":     func() error { return p.WriteSVG(io.Discard, s) },
		"Check":   func() error { _, err := CheckFS(b.Context(), files, Options{}); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				testkit.Must(b, job())
			}
		})
	}
}
