package tomlfile

import (
	"bytes"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"
)

// child returns the path of a key of the table at path, and item that of an element of the array at path.
func child(path, key string) string  { return path + "." + strconv.Quote(key) }
func item(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// keyLines returns the line of every key, table and string of a valid document, by path.
func keyLines(data []byte) map[string]int {
	f := lineFinder{data: data, line: 1, lines: map[string]int{}, lengths: map[string]int{}}
	var parser unstable.Parser
	parser.Reset(data)
	for table := ""; parser.NextExpression(); {
		switch e := parser.Expression(); e.Kind {
		case unstable.KeyValue:
			f.value(table, e)
		case unstable.ArrayTable:
			array := f.key("", e)
			table = item(array, f.lengths[array])
			f.lengths[array]++
			f.lines[table] = f.line
		default:
			table = f.key("", e)
		}
	}
	return f.lines
}

type lineFinder struct {
	data    []byte
	offset  int // of the latest key or string
	line    int // of offset
	lines   map[string]int
	lengths map[string]int // of the arrays of tables so far
}

// note records that the value at path starts at n, unless it was named before.
func (f *lineFinder) note(path string, n *unstable.Node) {
	if offset := int(n.Raw.Offset); offset > f.offset {
		f.line, f.offset = f.line+bytes.Count(f.data[f.offset:offset], []byte("\n")), offset
	}
	if f.lines[path] == 0 {
		f.lines[path] = f.line
	}
}

// key follows the dotted key of n from path. Within an array of tables, that leads to the last table so far.
func (f *lineFinder) key(path string, n *unstable.Node) string {
	for it := n.Key(); it.Next(); {
		if length := f.lengths[path]; length > 0 {
			path = item(path, length-1)
		}
		path = child(path, string(it.Node().Data))
		f.note(path, it.Node())
	}
	return path
}

func (f *lineFinder) value(path string, n *unstable.Node) {
	switch n.Kind {
	case unstable.KeyValue:
		f.value(f.key(path, n), n.Value())
	case unstable.Array:
		for i, it := 0, n.Children(); it.Next(); i++ {
			f.value(item(path, i), it.Node())
		}
	case unstable.InlineTable:
		f.note(path, n)
		for it := n.Children(); it.Next(); {
			f.value(path, it.Node())
		}
	default:
		f.note(path, n)
	}
}
