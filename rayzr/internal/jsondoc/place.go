package jsondoc

import (
	"slices"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/internal/refs/json5"
)

// places locates tokens. Only messages need it, so it is built on first use.
type places struct {
	once       sync.Once
	lineStarts []uint32
	parents    []uint32
	ordinals   []uint32 // an element's index in its array
}

func (d *document) locate() *places {
	p := &d.places
	p.once.Do(func() {
		offset := uint32(0)
		for line := range strings.Lines(d.text) {
			p.lineStarts = append(p.lineStarts, offset)
			offset += uint32(len(line))
		}
		p.parents = make([]uint32, len(d.tokens))
		p.ordinals = make([]uint32, len(d.tokens))
		for parent, t := range d.tokens {
			for i, n := uint32(parent)+1, uint32(0); i < t.next; i, n = d.tokens[i].next, n+1 {
				p.parents[i], p.ordinals[i] = uint32(parent), n
			}
		}
	})
	return p
}

// Line returns the line on which v starts, from 1, or 0 if v is absent.
func (v Value) Line() int {
	if v.doc == nil {
		return 0
	}
	line, _ := slices.BinarySearch(v.doc.locate().lineStarts, v.token().start+1)
	return line
}

// Path returns the way from the top of the text to v, as in
// root.children[2].properties["emitter.amount"]. A key has the path of its value.
func (v Value) Path() string {
	if v.doc == nil {
		return ""
	}
	return string(v.appendPath(make([]byte, 0, 64), v.doc.locate()))
}

func (v Value) appendPath(path []byte, p *places) []byte {
	if v.i == 0 {
		return path
	}
	parent, ordinal := Value{v.doc, p.parents[v.i]}, p.ordinals[v.i]
	if path = parent.appendPath(path, p); parent.Kind() == Array {
		return json5.AppendIndex(path, int(ordinal))
	}
	return json5.AppendKey(path, Value{v.doc, v.i - ordinal%2}.Text())
}
