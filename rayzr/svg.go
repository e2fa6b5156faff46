package rayzr

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const (
	svgSide     = 1400     // the longer side of the drawing, in pixels
	maxLabelled = 400      // with more figures, labels would hide them
	maxEmbedded = 16 << 20 // a larger image is drawn as an outline
)

// legend gives each class of figure its colour.
var legend = [][2]string{
	{"static", "#9aa7b8"}, {"dynamic", "#ffa94d"}, {"kinematic", "#66d9e8"}, {"character", "#69db7c"},
	{"area", "#4dabf7"}, {"ray", "#ff6b6b"}, {"particles", "#f783ac"}, {"sprite", "#b197fc"}, {"tiles", "#c0915e"},
	{"text", "#38d9a9"}, {"ui", "#da77f2"}, {"other", "#a9c23f"}, {"camera", "#ffe066"},
}

// WriteSVG resolves a scene and draws its bodies, areas, rays, emitters and
// sprites, and the camera's frame, in world coordinates. Other visible nodes, such as tile maps,
// text and UI, become labelled outlines or markers. The drawing needs no other file.
func (p *Project) WriteSVG(w io.Writer, s *Scene) error {
	s, err := p.Resolve(s)
	if err != nil {
		return err
	}
	d := p.newDrawing(s)
	out := &svgWriter{Writer: bufio.NewWriter(w), drawing: d}
	out.begin(s)
	out.embedPictures()
	for _, f := range d.figures {
		out.figure(f)
	}
	if len(d.figures) <= maxLabelled {
		out.labels()
	}
	out.legend()
	out.emit("</svg>\n")
	return out.Flush()
}

type svgWriter struct {
	*bufio.Writer // keeps its first error for Flush
	*drawing
	view     rect
	pixel    float64 // the world's length of one pixel of the drawing
	embedded map[*picture]bool
}

// emit takes numbers and points for %v, and escapes strings, so a name stays text.
func (w *svgWriter) emit(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case float64:
			args[i] = decimal(arg)
		case Vec2:
			args[i] = decimal(arg.X) + "," + decimal(arg.Y)
		case string:
			var escaped strings.Builder
			_ = xml.EscapeText(&escaped, []byte(arg)) // a Builder does not fail
			args[i] = escaped.String()
		}
	}
	fmt.Fprintf(w, format, args...)
}

func (w *svgWriter) begin(s *Scene) {
	bounds := noRect
	for _, f := range w.figures {
		bounds = bounds.with(f.points...)
	}
	if bounds == noRect {
		bounds = rect{}
	}
	const margin, legendHeight = 32, 24
	w.pixel = max(bounds.size().X, bounds.size().Y, 1) / (svgSide - 2*margin)
	w.view.min = bounds.min.plus(Vec2{-margin, -margin}.scaled(w.pixel))
	w.view.max = bounds.max.plus(Vec2{margin, margin + legendHeight}.scaled(w.pixel))
	size, background := w.view.size(), darkened(*cmp.Or(s.Background, &Color{27, 30, 39, 255}))
	w.emit(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"`+
		` viewBox="%v %v %v %v" width="%d" height="%d">`+"\n",
		w.view.min.X, w.view.min.Y, size.X, size.Y, int(size.X/w.pixel+0.5), int(size.Y/w.pixel+0.5))
	w.emit("<title>%v</title>\n<style>\n", s.Name)
	w.emit("polygon, polyline { stroke-width: %v; stroke-linejoin: round; fill-opacity: 0.25 }\n", 1.5*w.pixel)
	for _, entry := range legend {
		w.emit(".%[1]v { stroke: %[2]v; fill: %[2]v }\n", entry[0], entry[1])
	}
	w.emit("polyline, polygon.camera, polygon.sprite, polygon.tiles { fill-opacity: 0 }\n")
	w.emit("polygon.camera { pointer-events: stroke }\n")
	w.emit("polygon.area, polygon.camera { stroke-dasharray: %v %v }\n", 6*w.pixel, 4*w.pixel)
	w.emit("svg text[class] { font: %vpx sans-serif; stroke: #11131a; stroke-width: %v;"+
		" stroke-linejoin: round; paint-order: stroke }\n", 12*w.pixel, 3*w.pixel)
	w.emit("image { image-rendering: pixelated }\n</style>\n")
	w.emit(`<rect x="%v" y="%v" width="%v" height="%v" fill="rgb(%d,%d,%d)"/>`+"\n",
		w.view.min.X, w.view.min.Y, size.X, size.Y, background.R, background.G, background.B)
}

// darkened keeps a colour's hue, but makes it dark enough for the outlines to show on it.
func darkened(c Color) Color {
	const brightest = 64
	scale := func(v uint8) uint8 { return uint8(int(v) * brightest / int(max(c.R, c.G, c.B, brightest))) }
	return Color{scale(c.R), scale(c.G), scale(c.B), c.A}
}

func (w *svgWriter) embedPictures() {
	w.embedded = map[*picture]bool{}
	for _, f := range w.figures {
		image := f.image
		if _, tried := w.embedded[image]; tried || image == nil {
			continue
		}
		if w.embedded[image] = false; image.format == "" || image.format == "qoi" { // no browser shows QOI
			continue
		}
		if data, err := w.project.read(image.name, maxEmbedded); err == nil {
			w.embedded[image] = true
			w.emit(`<defs><image id="image%d" width="%v" height="%v"`+
				` xlink:href="data:image/%v;base64,%v"/></defs>`+"\n",
				image.id, image.size.X, image.size.Y, image.format, base64.StdEncoding.EncodeToString(data))
		}
	}
}

func (w *svgWriter) figure(f figure) {
	if f.faint {
		w.emit(`<g opacity="0.35">`)
	} else {
		w.emit("<g>")
	}
	w.emit("<title>%v (%v)</title>", f.node.Name, string(f.node.Type))
	if w.embedded[f.image] {
		part := cmp.Or(f.crop, rect{max: f.image.size})
		w.emit(`<g transform="translate(%v) rotate(%v) scale(%v)">`, f.place.Position, f.place.Rotation, f.place.Scale)
		w.emit(`<svg viewBox="%v %v" width="%v" height="%v"><use xlink:href="#image%d"/></svg></g>`,
			part.min, part.size(), part.size().X, part.size().Y, f.image.id)
	}
	if f.class == "ray" {
		w.arrowhead(f.points[0], f.points[1])
	}
	w.outline(f.class, f.points, f.closed)
	w.emit("</g>\n")
}

func (w *svgWriter) outline(class string, points []Vec2, closed bool) {
	element := "polyline"
	if closed {
		element = "polygon"
	}
	w.emit(`<%v class="%v" points="%v`, element, class, points[0])
	for _, point := range points[1:] {
		w.emit(" %v", point)
	}
	w.emit(`"/>`)
}

func (w *svgWriter) arrowhead(from, to Vec2) {
	tip := Transform{to, identity.Scale.scaled(w.pixel), math.Atan2(to.Y-from.Y, to.X-from.X) * 180 / math.Pi}
	w.outline("ray", tip.applyAll([]Vec2{{-10, -4}, {}, {-10, 4}}), true)
}

// labels names each node once, above its figure, and higher still where another label is in the way.
func (w *svgWriter) labels() {
	const lineHeight, letterWidth = 14, 6.5
	var taken []rect
	for i, f := range w.figures {
		if i > 0 && w.figures[i-1].node == f.node {
			continue
		}
		size := Vec2{letterWidth * float64(len(f.node.Name)), lineHeight}.scaled(w.pixel)
		corner := slices.MinFunc(f.points, func(a, b Vec2) int {
			return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X))
		})
		if f.class == "ray" {
			corner = f.points[0].plus(f.points[1]).scaled(0.5)
		}
		corner.X = min(corner.X, w.view.max.X-size.X)
		box := rect{corner.plus(Vec2{Y: -size.Y}), corner.plus(Vec2{X: size.X})}
		for tries := 0; tries < 4 && slices.ContainsFunc(taken, box.overlaps); tries++ {
			box.min.Y, box.max.Y = box.min.Y-size.Y, box.min.Y
		}
		taken = append(taken, box)
		w.text(f.class, Vec2{box.min.X, box.max.Y - 4*w.pixel}, f.node.Name)
	}
}

func (w *svgWriter) legend() {
	at := Vec2{w.view.min.X + 32*w.pixel, w.view.max.Y - 16*w.pixel}
	for _, entry := range legend {
		if class := entry[0]; slices.ContainsFunc(w.figures, func(f figure) bool { return f.class == class }) {
			w.text(class, at, "■ "+class)
			at.X += 88 * w.pixel
		}
	}
}

func (w *svgWriter) text(class string, at Vec2, text string) {
	w.emit(`<text class="%v" x="%v" y="%v">%v</text>`+"\n", class, at.X, at.Y, text)
}
