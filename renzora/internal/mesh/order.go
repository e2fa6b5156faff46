package mesh

import (
	"cmp"
	"slices"
)

// Both orders are those of Sander, Nehab and Barczak, "Fast Triangle Reordering
// for Vertex Locality and Reduced Overdraw" (2007).

const (
	// cacheSize is at the low end of real GPUs: an order made for a small cache
	// does well in a larger one, but not the other way round.
	cacheSize = 16
	// overdrawSlack is the factor by which cache misses may grow to reduce overdraw.
	overdrawSlack = 1.03
)

// A vertexCache models a first-in, first-out cache of transformed vertices.
type vertexCache struct {
	entered []int // the time at which each vertex last came in
	now     int   // advances with each miss
}

func newVertexCache(vertices int) *vertexCache {
	return &vertexCache{entered: make([]int, vertices), now: cacheSize + 1}
}

func (c *vertexCache) age(v uint32) int { return c.now - c.entered[v] }

func (c *vertexCache) flush() { c.now += cacheSize }

// draw returns the number of misses.
func (c *vertexCache) draw(indices []uint32) int {
	before := c.now
	for _, v := range indices {
		if c.age(v) > cacheSize {
			c.entered[v] = c.now
			c.now++
		}
	}
	return c.now - before
}

// orderForCache draws all the triangles around one vertex, then moves on to a
// neighbour whose own triangles can be drawn before it leaves the cache.
func orderForCache(indices []uint32, vertices int) []uint32 {
	around := trianglesAround(indices, vertices)
	left := make([]int, vertices) // triangles not yet drawn
	stack := make([]uint32, vertices, vertices+len(indices))
	for v := range vertices {
		left[v], stack[vertices-1-v] = len(around[v]), uint32(v)
	}
	cache, drawn := newVertexCache(vertices), make([]bool, len(indices)/3)
	out := make([]uint32, 0, len(indices))
	// The stack has the next vertex on top and, for dead ends, recent ones beneath it.
	for len(out) < len(indices) {
		centre, start := stack[len(stack)-1], len(out)
		stack = stack[:len(stack)-1]
		if left[centre] == 0 {
			continue
		}
		for _, t := range around[centre] {
			if !drawn[t] {
				drawn[t] = true
				out = append(out, indices[3*t:3*t+3]...)
			}
		}
		fan := out[start:]
		for _, v := range fan {
			left[v]--
		}
		cache.draw(fan)
		stack = append(append(stack, fan...), nextCentre(fan, left, cache))
	}
	return out
}

// nextCentre picks the oldest vertex that will stay cached while its triangles are drawn.
func nextCentre(candidates []uint32, left []int, cache *vertexCache) uint32 {
	best, bestAge := candidates[0], -1
	for _, v := range candidates {
		age := cache.age(v)
		// Each triangle may bring in two vertices, but one adjoins the fan just drawn.
		if age+2*(left[v]-1) > cacheSize {
			age = 0
		}
		if left[v] > 0 && age > bestAge {
			best, bestAge = v, age
		}
	}
	return best
}

// orderForOverdraw cuts a cache-friendly order into clusters, and draws first
// those that lie far out and face outwards, since they tend to hide the others.
func orderForOverdraw(indices []uint32, positions []vec3) []uint32 {
	type cluster struct {
		indices   []uint32
		occlusion float64
	}
	cache := newVertexCache(len(positions))
	allowed := overdrawSlack * float64(cache.draw(indices))
	middle, _ := centreAndNormal(indices, positions)
	var clusters []cluster
	for _, run := range cutClusters(indices, cache, allowed/float64(len(indices))) {
		centre, normal := centreAndNormal(run, positions)
		clusters = append(clusters, cluster{run, centre.sub(middle).dot(normal)})
	}
	slices.SortStableFunc(clusters, func(a, b cluster) int { return cmp.Compare(b.occlusion, a.occlusion) })
	out := make([]uint32, 0, len(indices))
	for _, c := range clusters {
		out = append(out, c.indices...)
	}
	return out
}

// cutClusters cuts wherever all that came before, with each cluster drawn from
// an empty cache, stays within missRate misses an index.
func cutClusters(indices []uint32, cache *vertexCache, missRate float64) [][]uint32 {
	var clusters [][]uint32
	start, misses := 0, 0
	cache.flush()
	for end := 3; end <= len(indices); end += 3 {
		misses += cache.draw(indices[end-3 : end])
		if float64(misses) <= missRate*float64(end) || end == len(indices) {
			clusters, start = append(clusters, indices[start:end]), end
			cache.flush()
		}
	}
	return clusters
}

// centreAndNormal averages over triangles, by their area.
func centreAndNormal(indices []uint32, positions []vec3) (centre, normal vec3) {
	total := 0.0
	for t := range slices.Chunk(indices, 3) {
		a, b, c := positions[t[0]], positions[t[1]], positions[t[2]]
		n := areaNormal(a, b, c)
		area := n.length()
		centre, normal, total = centre.add(a.add(b).add(c).scale(area)), normal.add(n), total+area
	}
	if total > 0 {
		centre = centre.scale(1 / (3 * total))
	}
	return centre, normal.unit()
}
