package rayzr

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"image"
	_ "image/gif"  // for its size
	_ "image/jpeg" // for its size
	_ "image/png"  // for its size
	"strings"
)

// A conversion records the pivot that a node's origin was turned into, so that
// the file keeps its origin until the pivot or the image is edited.
type conversion struct {
	pivot Vec2
	image string
}

// stillHolds reports whether n has the pivot and image that it had when it was converted.
func (c *conversion) stillHolds(n *Node) bool {
	return c != nil && *c == conversion{n.Pivot, n.image()} && n.Origin.isZero()
}

// convertOrigins gives a pivot to each node that has only an origin, if its image can be measured.
func (p *Project) convertOrigins(s *Scene) {
	sizes := map[string]Vec2{}
	for n := range s.All() {
		if n.Origin.isZero() || hasPivot(n.source) {
			continue
		}
		name := n.image()
		if _, measured := sizes[name]; !measured {
			sizes[name], _ = p.measure(name)
		}
		if size := sizes[name]; size.X > 0 && size.Y > 0 {
			n.Pivot, n.Origin = Vec2{n.Origin.X / size.X, n.Origin.Y / size.Y}, Vec2{}
			n.converted = &conversion{n.Pivot, name}
		}
	}
}

// copyPivots copies converted pivots, which a node's text lacks, from a tree to its clone.
func (n *Node) copyPivots(from *Node) {
	if from.converted.stillHolds(from) {
		n.Pivot, n.Origin, n.converted = from.Pivot, from.Origin, from.converted
	}
	for i, child := range n.children {
		child.copyPivots(from.children[i])
	}
}

// image returns the file of a node's texture or first frame. It does not
// return a sprite sheet, whose size is not that of a frame.
func (n *Node) image() string {
	var own any
	switch n.Type {
	case FrameAnimationNode:
		own = first(n.Extra["frames"])
	case AnimationPlayerNode:
		own = first(object(first(n.Extra["animations"]))["frames"])
	case NineSliceNode:
		own = n.Properties["texturePath"]
	}
	name, _ := own.(string)
	return cmp.Or(name, n.Texture)
}

// measure returns an image's size and format, or zeros if it cannot tell them.
func (p *Project) measure(name string) (size Vec2, format string) {
	f, err := p.open(name)
	if err != nil {
		return Vec2{}, ""
	}
	defer f.Close()
	r := bufio.NewReader(f)
	// The editor's export may store QOI data under a .png name.
	if head, err := r.Peek(12); err == nil && strings.HasPrefix(string(head), "qoif") {
		return Vec2{float64(binary.BigEndian.Uint32(head[4:])), float64(binary.BigEndian.Uint32(head[8:]))}, "qoi"
	}
	config, format, err := image.DecodeConfig(r)
	if err != nil {
		return Vec2{}, ""
	}
	return Vec2{float64(config.Width), float64(config.Height)}, format
}
