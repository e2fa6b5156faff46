package jsondoc

import "strings"

// parts is a container cut up so that each item owns its lines and comments:
//
//	{ opening
//	  lead key colon value gap , trail
//	  lead key colon value trail
//	closing }
//
// An opening or trail runs to the end of its line, and is empty if anything
// but space and comments follows on that line.
type parts struct {
	opening, closing string
	items            []item
	trailingComma    bool
	multiline        bool
	indent           string // of the items, if multiline
	comma, colon     string // the space after a comma on one line, and a colon with its space
	byName           map[string][]int
	removed          int
}

type item struct {
	name                         string
	value                        *Draft // nil once removed
	read                         bool   // the strings below come from a text
	lead, key, colon, gap, trail string
}

func takeApart(v Value) *parts {
	text, at := v.doc.text, int(v.token().start)+1
	p := &parts{comma: " "}
	p.opening = restOfLine(text, at)
	at += len(p.opening)
	cut := func(key, value Value) {
		it := item{value: Edit(value), read: true}
		start, end := int(value.token().start), int(value.token().end)
		if key.Exists() {
			it.name, it.key, it.colon = key.Text(), key.Raw(), text[key.token().end:start]
			start = int(key.token().start)
		}
		it.lead, at = text[at:start], end
		next := skipSpace(text, end)
		if p.trailingComma = text[next] == ','; p.trailingComma {
			it.gap, at = text[end:next], next+1
		}
		it.trail = restOfLine(text, at)
		at += len(it.trail)
		p.items = append(p.items, it)
	}
	for key, member := range v.Members() {
		cut(key, member)
	}
	for element := range v.Elements() {
		cut(Value{}, element)
	}
	p.closing = text[at : v.token().end-1]
	p.learnStyle()
	return p
}

func (p *parts) learnStyle() {
	if len(p.items) == 0 {
		return
	}
	first := &p.items[0]
	if first.colon == ":" {
		p.colon, p.comma = ":", ""
	}
	if p.multiline = p.opening != ""; p.multiline {
		p.indent = leadingBlanks(first.lead[strings.LastIndexByte(first.lead, '\n')+1:])
		return
	}
	if len(p.items) > 1 && p.items[1].lead == "" {
		p.comma = ""
	}
	// The padding in { "a": 1 } belongs to the brace, whichever item comes first.
	p.opening = leadingBlanks(first.lead)
	first.lead = p.comma + first.lead[len(p.opening):]
}

func leadingBlanks(s string) string { return s[:len(s)-len(strings.TrimLeft(s, " \t"))] }

// restOfLine returns the space and comments from at through the line end, if that is all there is.
func restOfLine(text string, at int) string {
	for i := at; i < len(text); {
		switch text[i] {
		case '\n':
			return text[at : i+1]
		case ' ', '\t', '\r':
			i++
		default:
			n := rareSpaceLen(text[i:])
			if n == 0 {
				return ""
			}
			i += n
		}
	}
	return ""
}

func (p *parts) len() int { return len(p.items) - p.removed }

func (p *parts) named(name string) []int {
	if p.byName == nil {
		p.byName = make(map[string][]int, len(p.items))
		for i, it := range p.items {
			if it.value != nil {
				p.byName[it.name] = append(p.byName[it.name], i)
			}
		}
	}
	return p.byName[name]
}

func (p *parts) find(name string) *item {
	if found := p.named(name); len(found) > 0 {
		return &p.items[found[len(found)-1]]
	}
	return nil
}

func (p *parts) add(it item) {
	found := append(p.named(it.name), len(p.items))
	p.byName[it.name] = found
	p.items = append(p.items, it)
}

func (p *parts) remove(name string) {
	for _, i := range p.named(name) {
		p.items[i].value = nil
		p.removed++
	}
	delete(p.byName, name)
}
