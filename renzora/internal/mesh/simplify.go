package mesh

import (
	"container/heap"
	"context"
	"math"
	"slices"
)

// shortEdgeBias breaks ties on flat ground in favour of short edges, which
// keeps triangles even.
const shortEdgeBias = 1e-4

// A simplifier removes a geometry's points, cheapest first, by moving each onto
// a neighbour. No position, weight or morph delta is ever interpolated.
type simplifier struct {
	surface
	source     geometry
	appearance []appearance // by row; nil when all are zero
	queue      queue
	queued     []bool // by point
	stale      []bool // the point's surroundings have changed since its cost was computed
}

func newSimplifier(g geometry) *simplifier {
	s := &simplifier{surface: newSurface(g), source: g}
	if all := g.appearance(); slices.ContainsFunc(all, func(t appearance) bool { return t != appearance{} }) {
		s.appearance = all
	}
	s.queued, s.stale = make([]bool, len(s.points)), make([]bool, len(s.points))
	for p := range s.points {
		s.markStale(uint32(p))
	}
	return s
}

// reduce collapses edges until target triangles are left, or until the next
// would move a point further than bound from one of its planes.
func (s *simplifier) reduce(ctx context.Context, target int, bound float64) error {
	for step := 0; s.remaining > target && len(s.queue) > 0 && s.queue[0].cost <= bound*bound; step++ {
		if step%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		s.step()
	}
	return nil
}

// step deals with the front of the queue: it computes the cost of a stale point, and collapses any other.
func (s *simplifier) step() {
	front := s.queue[0]
	p := front.point
	if s.stale[p] {
		s.stale[p] = false
		if best := s.cheapest(p); !math.IsInf(best.cost, 1) {
			s.queue[0] = best
			heap.Fix(&s.queue, 0)
		} else {
			s.dequeue()
		}
		return
	}
	s.dequeue()
	c := s.newCollapse(p, &s.triangles[front.triangle])
	if !s.keepsTopology(&c) { // the far point's neighbours may have changed
		s.markStale(p)
		return
	}
	for _, t := range s.points[p].fan {
		_, next, _ := s.triangles[t].from(p)
		s.markStale(next.point)
	}
	s.apply(&c)
}

func (s *simplifier) dequeue() {
	s.queued[s.queue[0].point] = false
	heap.Pop(&s.queue)
}

// markStale has the cost of p computed again when it next comes to the front.
func (s *simplifier) markStale(p uint32) {
	s.stale[p] = true
	if s.points[p].movable && !s.queued[p] {
		s.queued[p] = true
		s.queue = append(s.queue, candidate{point: p})
		heap.Fix(&s.queue, len(s.queue)-1)
	}
}

// cheapest returns the best collapse of p, at an infinite cost if none is allowed.
func (s *simplifier) cheapest(p uint32) candidate {
	from := &s.points[p]
	var storage [maxFan]candidate
	options := storage[:0]
	for _, t := range from.fan {
		_, next, _ := s.triangles[t].from(p)
		to := s.position(next)
		edge := to.sub(s.positions[p])
		options = append(options, candidate{from.planes.at(to) + mul(shortEdgeBias, edge.dot(edge)), p, t})
	}
	best := candidate{cost: math.Inf(1)}
	// The other checks cost far more and only add to the cost, so take the most promising first.
	for range options {
		i := 0
		for j := range options {
			if options[j].cost < options[i].cost {
				i = j
			}
		}
		option := options[i]
		if option.cost >= best.cost {
			break
		}
		options[i].cost = math.Inf(1)
		c := s.newCollapse(p, &s.triangles[option.triangle])
		extra, ok := s.distortion(&c)
		if option.cost += extra; ok && option.cost < best.cost && s.keepsTopology(&c) {
			best = option
		}
	}
	return best
}

// result returns the geometry as it now stands.
func (s *simplifier) result() geometry {
	out := geometry{lists: slices.Clone(s.source.lists)}
	for i := range out.lists {
		out.lists[i].indices = nil
	}
	var unlit, lighting []uint32
	numbers := make(map[corner]uint32, s.remaining)
	for i := range s.triangles {
		t := &s.triangles[i]
		if t.removed {
			continue
		}
		for _, c := range t.corners {
			n, ok := numbers[c]
			if !ok {
				n = uint32(len(unlit))
				numbers[c], unlit, lighting = n, append(unlit, c.unlit), append(lighting, c.lighting)
			}
			out.lists[t.list].indices = append(out.lists[t.list].indices, n)
		}
	}
	for i, list := range out.lists {
		if len(list.indices) == 0 { // none had any area, but glTF forbids an empty list
			n, v := uint32(len(unlit)), s.source.lists[i].indices[0]
			out.lists[i].indices, unlit, lighting = []uint32{n, n, n}, append(unlit, v), append(lighting, v)
		}
	}
	for _, c := range s.source.columns {
		rows := unlit
		if isLighting(c) {
			rows = lighting
		}
		out.columns = append(out.columns, c.gather(rows))
	}
	return out
}

// A candidate is the collapse of a point along the edge that leaves it in a triangle.
type candidate struct {
	cost            float64
	point, triangle uint32
}

// queue is a heap with the cheapest candidate in front.
type queue []candidate

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].cost < q[j].cost }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(c any)        { *q = append(*q, c.(candidate)) }

// Pop returns nothing, which spares an allocation: callers read the front first.
func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
