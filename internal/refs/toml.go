package refs

import (
	"bytes"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML returns the string values of a TOML text, each with its full dotted
// key. A text with a syntax error is read as [Quoted] reads it.
func TOML(text string) []Ref {
	s := tomlScanner{data: []byte(text), line: 1}
	var p unstable.Parser
	p.Reset(s.data)
	table := ""
	for p.NextExpression() {
		if e := p.Expression(); e.Kind == unstable.KeyValue {
			s.value(e, table)
		} else {
			table = dottedKey("", e)
		}
	}
	if p.Error() != nil {
		return Quoted(text)
	}
	return s.found
}

type tomlScanner struct {
	data   []byte
	offset int // of the latest string
	line   int // of offset
	found  List
}

func (s *tomlScanner) value(n *unstable.Node, key string) {
	switch n.Kind {
	case unstable.KeyValue:
		s.value(n.Value(), dottedKey(key, n))
	case unstable.String:
		s.line += bytes.Count(s.data[s.offset:n.Raw.Offset], []byte("\n"))
		s.offset = int(n.Raw.Offset)
		s.found.Add(Ref{Text: string(n.Data), Key: key, Line: s.line})
	case unstable.Array, unstable.InlineTable:
		for it := n.Children(); it.Next(); {
			s.value(it.Node(), key)
		}
	}
}

// dottedKey returns n's key under prefix, cut short if it is absurdly long.
func dottedKey(prefix string, n *unstable.Node) string {
	for it := n.Key(); it.Next() && len(prefix) < maxPath; {
		prefix += "." + string(it.Node().Data)
	}
	return strings.TrimPrefix(prefix[:min(len(prefix), maxPath)], ".")
}
