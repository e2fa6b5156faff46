package rayzr

import (
	"cmp"
	"context"
	"slices"

	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// nodeKeys is all that a file may say of a node.
type nodeKeys struct {
	Node
	// OldShape is the node's one shape, unless it has a list of shapes.
	OldShape *oldShape `key:"physics/shape" for:"DynamicBodyNode,StaticBodyNode"`
	// OldArea is the area's one shape, unless it has a list of shapes.
	OldArea *oldShape `key:"area/shape" for:"AreaNode"`
	// Below are the node's children.
	Below []jsondoc.Value `key:"children" ref:"node"`
}

func typeOf(node jsondoc.Value) Type { return Type(node.Get("type").Text()).canonical() }

// loadKeys loads v as a node of type t, with the defaults that depend on its other keys.
func loadKeys(v jsondoc.Value, t Type) *nodeKeys {
	k := new(nodeKeys)
	t.layout().Load(v, k)
	if k.Name == "" && v.Get("name").Kind() != jsondoc.String {
		k.Name = string(cmp.Or(k.Type, PlainNode))
	}
	k.Type, k.source = k.Type.canonical(), v
	fromCorner := t == AnimationPlayerNode || (t == NineSliceNode || t == TextNode) && k.Properties["centered"] != true
	if fromCorner && !hasPivot(v) {
		k.Pivot = Vec2{}
	}
	if old := k.shapeInUse(); old != nil {
		k.Shapes = []Shape{old.upgraded(t)}
	}
	for i := range k.Shapes {
		k.Shapes[i].IsSensor = k.Shapes[i].IsSensor || t == AreaNode
	}
	return k
}

func hasPivot(node jsondoc.Value) bool { return node.Get("pivot").Kind() == jsondoc.Array }

// shapeInUse returns the shape in the old spelling, unless there is none or a list replaces it.
func (k *nodeKeys) shapeInUse() *oldShape {
	old := cmp.Or(k.OldShape, k.OldArea)
	if old == nil || k.source.Get("shapes").Kind() == jsondoc.Array {
		return nil
	}
	return old
}

func (k *nodeKeys) setOldShape(old *oldShape) {
	if k.OldShape != nil {
		k.OldShape = old
	} else {
		k.OldArea = old
	}
}

func loadNode(v jsondoc.Value) *Node {
	k := loadKeys(v, typeOf(v))
	n := &k.Node
	n.children = make([]*Node, len(k.Below))
	if len(k.Below) <= siblingsPerJob {
		n.loadChildren(k.Below, 0)
	} else {
		n.loadManyChildren(k.Below)
	}
	k.Below = nil
	return n
}

// loadChildren fills n.children from index first on.
func (n *Node) loadChildren(values []jsondoc.Value, first int) {
	for i, v := range values {
		child := loadNode(v)
		child.parent, n.children[first+i] = n, child
	}
}

const siblingsPerJob = 512

// loadManyChildren uses all cores: a large scene is mostly long rows of siblings.
func (n *Node) loadManyChildren(values []jsondoc.Value) {
	var starts []int
	for start := 0; start < len(values); start += siblingsPerJob {
		starts = append(starts, start)
	}
	_ = parallel.Each(context.Background(), starts, func(_ context.Context, start int) error { // nothing fails
		n.loadChildren(values[start:min(start+siblingsPerJob, len(values))], start)
		return nil
	})
}

// A spelling says how nodes are written.
type spelling bool

const (
	asWritten spelling = false
	upgraded  spelling = true // each old key is replaced by the present one
)

// draft returns the text that n was loaded from, with its edits.
func (n *Node) draft(how spelling) *jsondoc.Draft {
	d := n.ownDraft(how)
	hadChildren := slices.ContainsFunc(slices.Collect(n.source.Get("children").Elements()), isObject)
	if len(n.children) > 0 || hadChildren {
		children := make([]*jsondoc.Draft, len(n.children))
		for i, child := range n.children {
			children[i] = child.draft(how)
		}
		d.Member("children", jsondoc.Array).SetElements(children, isObject)
	}
	return d
}

func isObject(v jsondoc.Value) bool { return v.Kind() == jsondoc.Object }

// ownDraft leaves the children as they were loaded.
func (n *Node) ownDraft(how spelling) *jsondoc.Draft {
	t := n.Type.canonical()
	base := loadKeys(n.source, t)
	edited := *base
	edited.Node = *n
	edited.Shapes = countVertices(n.Shapes, base.Shapes)
	if n.converted.stillHolds(n) && how == asWritten {
		edited.Pivot, edited.Origin = base.Pivot, base.Origin
	}
	if old := base.shapeInUse(); old != nil {
		kept := old.edited(n.Shapes, t)
		if how == upgraded {
			kept = nil
		} else if kept != nil {
			edited.Shapes = nil
		}
		base.Shapes = nil
		edited.setOldShape(kept)
	}
	d := t.layout().Store(n.source, base, &edited)
	if n.Type != base.Type && !n.source.Get("name").Exists() {
		d.Set(jsondoc.New(n.Name), "name") // a node without a name is named after its type
	}
	if how == upgraded {
		edited.upgrade(d)
	}
	return d
}

func (k *nodeKeys) upgrade(d *jsondoc.Draft) {
	k.Type.layout().Respell(d, k)
	if written := k.source.Get("type"); written.Exists() && written.Text() != string(k.Type) && !k.isLinked() {
		d.Set(jsondoc.New(k.Type), "type")
		d.Set(jsondoc.New(k.Name), "name")
	}
	if k.OldShape != nil {
		d.Delete("physics", "shape")
	}
	if k.OldArea != nil {
		d.Delete("area", "shape")
	}
	if k.Type.layout().Claims("origin") && k.Origin.isZero() {
		d.Delete("origin")
	}
	if k.Texture == "" && !k.isLinked() {
		d.Delete("texture")
	}
}

func (n *Node) isLinked() bool { return n.Component != "" || n.NodeType != "" }
