package renzora

import (
	"path"
	"strings"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
)

// A uriRewriter rewrites the URIs of one model. The engine joins a URI to the model's
// folder and looks the result up as it is, so "../textures/a.png", which any
// disk understands, is not found in a pack. The packed model points instead
// to an alias below its own folder. That costs no space, since a pack
// stores equal content once.
type uriRewriter struct {
	dir       string            // the model's folder, with its slash
	rootAlias string            // the folder in dir that stands for the project's root
	aliases   map[string]string // from each alias to the file's own
}

// uri returns what a URI becomes.
func (w *uriRewriter) uri(text string) string { return w.relative(fromRoot(w.dir + text)) }

// relative returns the path from the model's folder at which a file is packed.
func (w *uriRewriter) relative(name string) string {
	if rest, ok := strings.CutPrefix(name, w.dir); ok {
		return rest
	}
	return w.rootAlias + "/" + name
}

func isURI(r check.Reference) bool {
	ext := refs.Ext(r.File)
	return (ext == "glb" || ext == "gltf") &&
		strings.HasSuffix(r.JSONPath, "].uri") && strings.Count(r.JSONPath, ".") == 1
}

// findURIRewriters returns a uriRewriter for each model that needs one.
func (p *project) findURIRewriters(report *check.Report) map[string]*uriRewriter {
	rewriters := map[string]*uriRewriter{}
	for _, r := range report.References {
		if !isURI(r) || len(r.Targets) == 0 || r.Text == fromRoot(r.Text) && !strings.HasPrefix(r.Text, "../") {
			continue
		}
		w := rewriters[r.File]
		if w == nil {
			w = &uriRewriter{rootAlias: "_root", aliases: map[string]string{}}
			for w.dir, _ = path.Split(r.File); p.hasFileOrFolder(w.dir + w.rootAlias); {
				w.rootAlias += "_"
			}
			rewriters[r.File] = w
		}
		if target := r.Targets[0]; !strings.HasPrefix(target, w.dir) && p.keep(target) {
			w.aliases[w.dir+w.relative(target)] = target
		}
	}
	return rewriters
}

func (p *project) hasFileOrFolder(name string) bool {
	_, err := p.fsys.Stat(name)
	return err == nil
}
