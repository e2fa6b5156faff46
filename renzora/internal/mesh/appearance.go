package mesh

import "strings"

// appearance sums up what, besides its position, decides how a vertex looks and
// moves. Without it a flat painted floor or a straight, jointed arm would
// seem free to simplify. Its values are scaled to compare with distances in the unit cube.
type appearance [16]float32

const (
	textureWeight = 0.25
	colourWeight  = 0.1
	skinWeight    = 0.1
)

func (g geometry) appearance() []appearance {
	all := make([]appearance, g.vertices())
	_, side := boundingCube(g.attribute("POSITION"))
	channel := 0
	for _, c := range g.columns {
		var weight float64
		switch {
		case c.is("TEXCOORD_"):
			weight = textureWeight / max(1, valueRange(c)) // a tiled texture counts as one tile
		case c.is("COLOR_"):
			weight = colourWeight
		case c.semantic == "POSITION" && c.set > 0:
			weight = 1 / side
		case c.is("WEIGHTS_") && c.set == 0:
			addSkin(all, g.attribute("JOINTS_"+strings.TrimPrefix(c.semantic, "WEIGHTS_")), c)
			continue
		default:
			continue
		}
		for k := range c.width {
			addChannel(all, c, k, channel, weight)
			channel++
		}
	}
	return all
}

// addChannel adds component k of c to one value of each appearance. Further channels
// share values, each with another factor so that opposite morphs do not cancel.
func addChannel(all []appearance, c *column, k, channel int, weight float64) {
	slot, round := channel%len(appearance{}), channel/len(appearance{})
	weight *= 1 + float64(round%7)/7
	for v := range all {
		all[v][slot] += float32(mul(c.value(v, k), weight))
	}
}

// addSkin adds each joint's weight to one value of each appearance, counting from the last.
func addSkin(all []appearance, joints, weights *column) {
	if joints == nil || joints.width != weights.width || !joints.kind.unsigned() {
		return
	}
	const slots = uint32(len(appearance{}))
	for v := range all {
		for k := range weights.width {
			all[v][slots-1-uint32(joints.stored(v, k))%slots] += float32(mul(weights.value(v, k), skinWeight))
		}
	}
}

func valueRange(c *column) float64 {
	low, high := c.bounds()
	widest := 0.0
	for k := range low {
		widest = max(widest, high[k]-low[k])
	}
	if c.normalized {
		return widest / c.kind.one()
	}
	return widest
}

// interpolationError returns the squared difference between want and the point of a
// triangle's plane with the barycentric coordinates (1-s-t, s, t).
func interpolationError(want, a, b, c *appearance, s, t float32) float64 {
	var sum float32
	for k := range want {
		d := a[k] - want[k] + float32(s*(b[k]-a[k])) + float32(t*(c[k]-a[k]))
		sum += float32(d * d)
	}
	return float64(sum)
}
