package renzora

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

const benchEntity = `entity %d {
    bevy_ecs::name::Name: "prop %[1]d",
    bevy_transform::components::transform::Transform: ` +
	`(translation:(%[1]d.5,0.0,-3.25),rotation:(0.0,0.0,0.0,1.0),scale:(1.0,1.0,1.0)),
    renzora::core::MaterialRef: ("%[2]s.material"),
    renzora_scripting::component::ScriptComponent: ` +
	`(scripts:[(id:1,script_path:Some("%[2]s.lua"),enabled:true)],next_id:2),
    renzora_hierarchy::Expanded: (true),
}
`

// largeProject has about n files, all used: in each five a material, a script, two textures and a sound.
func largeProject(b *testing.B, n int) string {
	files := tree{}
	var scenes []string
	for i := range n / 5 {
		prop, scene := fmt.Sprintf("props/%d/%d", i/100, i), fmt.Sprintf("scenes/%d.bsn", i/100)
		if i%100 == 0 {
			scenes = append(scenes, scene)
		}
		files[scene] += fmt.Sprintf(benchEntity, i+1, prop)
		files[prop+".material"] = `{"nodes": [` +
			strings.Repeat(`{"id": 2, "node_type": "math/lerp", "position": [-200.0, 10.0], `+
				`"input_values": {"t": {"Float": 0.5}}},`, 10) +
			fmt.Sprintf(`{"albedo": "%s.png", "normal": "%[1]s_n.png"}]}`, prop)
		files[prop+".lua"] = strings.Repeat("-- Moves the prop.\nfunction on_update(dt)\n"+
			"    translate(0, speed * dt, 0)\nend\n", 10) + fmt.Sprintf("play_sound('%s.ogg')\n", prop)
		for j, ending := range []string{".png", "_n.png", ".ogg"} {
			files[prop+ending] = prop + string(testkit.Noise(byte(j), 8<<10))
		}
	}
	files["main.bsn"] = naming(scenes...)
	return files.folder(b)
}

func benchmarkCheck(b *testing.B, dir string) {
	for b.Loop() {
		report, err := Check(b.Context(), dir, Options{})
		if err != nil || len(report.Findings)+len(report.Unused) > 0 {
			b.Fatal(err, report.Findings)
		}
	}
}

// BenchmarkProject sets checking and exporting a project beside packing its folder.
func BenchmarkProject(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(n, " files"), func(b *testing.B) {
			dir, out := largeProject(b, n), filepath.Join(b.TempDir(), "game.rpak")
			b.Run("check", func(b *testing.B) { benchmarkCheck(b, dir) })
			b.Run("pack", func(b *testing.B) {
				for b.Loop() {
					_, err := gamepak.Pack(b.Context(), dir, out)
					testkit.Must(b, err)
				}
			})
			b.Run("export", func(b *testing.B) {
				for b.Loop() {
					_, err := Export(b.Context(), dir, out, ExportOptions{})
					testkit.Must(b, err)
				}
			})
		})
	}
}

func BenchmarkCheckScene(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n, " entities"), func(b *testing.B) {
			var scene strings.Builder
			for i := range n {
				fmt.Fprintf(&scene, benchEntity, i+1, "a")
			}
			b.SetBytes(int64(scene.Len()))
			benchmarkCheck(b, tree{"main.bsn": scene.String(), "a.material": "{}", "a.lua": ""}.folder(b))
		})
	}
}
