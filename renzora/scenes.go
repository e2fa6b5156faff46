package renzora

import (
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gamepak/gamepak/internal/refs"
)

// sceneSet holds the scenes that project.toml names, and any others whose names do not
// end in .bsn. It grows as references to them are found, from several goroutines.
type sceneSet struct {
	names sync.Map
	grew  atomic.Bool // a file was added, which may already have been read as something else
}

func (s *sceneSet) has(name string) bool {
	_, ok := s.names.Load(name)
	return ok
}

// noteScenes adds the files that a document loads as scenes to p.scenes.
func (p *project) noteScenes(found []refs.Ref) {
	for _, r := range found {
		if r.What != kindScene || refs.Ext(r.Text) == "bsn" {
			continue
		}
		name := fromRoot(r.Text)
		if _, known := p.scenes.names.LoadOrStore(strings.Clone(name), true); known {
			continue
		}
		if p.has(name) {
			p.scenes.grew.Store(true)
		}
		// Without a literal extension, a pattern may match any file that lies among the scenes.
		if ext := path.Ext(name); r.Parts == nil || ext == "" || strings.Contains(ext, "*") {
			continue
		}
		for _, f := range p.files {
			if ok, _ := path.Match(name, f.Path); ok { // a malformed pattern matches nothing
				p.scenes.names.Store(f.Path, true)
				p.scenes.grew.Store(true)
			}
		}
	}
}
