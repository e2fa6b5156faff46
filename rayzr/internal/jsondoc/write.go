package jsondoc

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/packerr"
)

type writer struct {
	buf     []byte
	newline string
	unit    string // one level of indentation
	depth   int
	err     error
}

// newWriter returns a writer in the style of the text that v is from.
func newWriter(v Value) *writer {
	w := &writer{newline: "\n", unit: "  "}
	if v.Kind() >= Array {
		if first, _, _ := strings.Cut(v.doc.text, "\n"); strings.HasSuffix(first, "\r") {
			w.newline = "\r\n"
		}
		w.unit = cmp.Or(takeApart(v).indent, w.unit)
	}
	return w
}

func (w *writer) write(pieces ...string) {
	for _, s := range pieces {
		w.buf = append(w.buf, s...)
	}
}

// draft writes d on a line that has the given indentation. With inline, what is new stays on that line.
func (w *writer) draft(d *Draft, indent string, inline bool) {
	switch {
	case w.err != nil:
	case d.err != nil:
		w.err = d.err
	case d.parts != nil:
		w.container(d, indent, inline)
	case d.source.Exists():
		w.write(d.source.Raw())
	default:
		w.write(d.text)
	}
}

func (w *writer) container(d *Draft, indent string, inline bool) {
	if w.depth++; w.depth > MaxDepth {
		w.err = packerr.Limit("nested more than %d levels deep", MaxDepth)
	}
	p := w.layOut(d, indent, inline)
	opener, closer := "[", "]"
	if d.kind == Object {
		opener, closer = "{", "}"
	}
	w.write(opener, p.opening)
	for i, it := range p.items {
		w.item(&p, it, d.kind, i == 0, indent)
		if i < len(p.items)-1 || p.trailingComma {
			w.write(it.gap, ",")
		}
		if w.write(it.trail); !it.read && p.multiline {
			w.write(w.newline)
		}
	}
	w.write(p.closing, closer)
	w.depth--
}

// layOut returns the parts of d as they are to be written.
func (w *writer) layOut(d *Draft, indent string, inline bool) parts {
	p := *d.parts
	if p.removed > 0 {
		p.items = slices.DeleteFunc(slices.Clone(p.items), func(it item) bool { return it.value == nil })
	}
	wasEmpty := !d.source.Exists() || d.source.token().next == d.source.i+1
	bare := strings.TrimSpace(p.opening+p.closing) == ""
	switch {
	case !bare:
	case len(p.items) == 0 && !wasEmpty:
		return parts{}
	case len(p.items) > 0 && wasEmpty:
		flat := d.kind == Array && !slices.ContainsFunc(p.items, func(it item) bool { return it.value.kind >= Array })
		if inline || flat {
			return parts{items: p.items, comma: " "}
		}
		return parts{items: p.items, multiline: true, indent: indent + w.unit, opening: w.newline, closing: indent}
	}
	return p
}

func (w *writer) item(p *parts, it item, kind Kind, first bool, indent string) {
	if !it.read {
		it.lead, it.colon = p.comma, cmp.Or(p.colon, ": ")
		if p.multiline {
			it.lead = p.indent
		}
		if kind == Object {
			it.key = quote(it.name)
		} else {
			it.colon = ""
		}
	}
	if p.multiline {
		indent = p.indent
	} else if first {
		it.lead = strings.TrimPrefix(it.lead, p.comma)
	}
	w.write(it.lead, it.key, it.colon)
	if from, ok := indentOf(it.value.source); ok && !it.read {
		w.moved(it.value, from, indent)
	} else {
		w.draft(it.value, indent, !p.multiline)
	}
}

// indentOf returns the indentation of the line on which a container ends, if it has that line to itself.
func indentOf(v Value) (string, bool) {
	if v.Kind() < Array {
		return "", false
	}
	raw := v.Raw()
	above := strings.TrimRight(raw[:len(raw)-1], " \t")
	return raw[len(above) : len(raw)-1], strings.HasSuffix(above, "\n")
}

// moved writes a value that was read at another indentation.
func (w *writer) moved(d *Draft, from, to string) {
	start := len(w.buf)
	w.draft(d, from, false)
	// Space after a backslash and a line end may be part of a string.
	text := w.buf[start:]
	if from != to && !bytes.Contains(text, []byte("\\\n")) && !bytes.Contains(text, []byte("\\\r")) {
		w.buf = append(w.buf[:start], bytes.ReplaceAll(text, []byte("\n"+from), []byte("\n"+to))...)
	}
}
