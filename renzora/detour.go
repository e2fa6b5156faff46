package renzora

import (
	"path"
	"strings"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
)

// A detour mends the URIs of one model. The engine joins a URI to the model's
// folder and looks the result up as it is, so "../textures/a.png", which any
// disk understands, is not found in a pack. The packed model points instead
// to a second name below its own folder. That costs no space, since a pack
// stores equal content once.
type detour struct {
	dir     string            // the model's folder, with its slash
	up      string            // the folder in dir that stands for the project's root
	aliases map[string]string // from each second name to the file's own
}

// uri returns what a URI becomes.
func (d *detour) uri(text string) string { return d.below(fromRoot(d.dir + text)) }

// below returns the path from the model's folder at which a file is packed.
func (d *detour) below(name string) string {
	if rest, ok := strings.CutPrefix(name, d.dir); ok {
		return rest
	}
	return d.up + "/" + name
}

func isURI(r check.Reference) bool {
	ext := refs.Ext(r.File)
	return (ext == "glb" || ext == "gltf") && strings.HasSuffix(r.JSONPath, "].uri") && strings.Count(r.JSONPath, ".") == 1
}

// findDetours returns a detour for each model that needs one.
func (p *project) findDetours(report *check.Report) map[string]*detour {
	detours := map[string]*detour{}
	for _, r := range report.References {
		if !isURI(r) || len(r.Targets) == 0 || r.Text == fromRoot(r.Text) && !strings.HasPrefix(r.Text, "../") {
			continue
		}
		d := detours[r.File]
		if d == nil {
			d = &detour{up: "_root", aliases: map[string]string{}}
			for d.dir, _ = path.Split(r.File); p.hasFileOrFolder(d.dir + d.up); {
				d.up += "_"
			}
			detours[r.File] = d
		}
		if target := r.Targets[0]; !strings.HasPrefix(target, d.dir) && p.keep(target) {
			d.aliases[d.dir+d.below(target)] = target
		}
	}
	return detours
}

func (p *project) hasFileOrFolder(name string) bool {
	_, err := p.fsys.Stat(name)
	return err == nil
}
