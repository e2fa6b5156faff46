package rayzr

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Type is the type of a node.
type Type string

// The types whose own keys have fields. The engine's other types load too,
// with their keys in [Node.Properties] and [Node.Extra].
const (
	PlainNode           Type = "Node"
	TextureNode         Type = "TextureNode"
	DynamicBodyNode     Type = "DynamicBodyNode"
	StaticBodyNode      Type = "StaticBodyNode"
	CharacterMoverNode  Type = "CharacterMoverNode"
	AreaNode            Type = "AreaNode"
	RaycastNode         Type = "RaycastNode"
	ParticleEmitterNode Type = "ParticleEmitterNode"
	TimerNode           Type = "TimerNode"
	CameraNode          Type = "CameraNode"
)

// Other types that have a pivot or shapes, or that place their children by a rule of their own.
const (
	AtlasSpriteNode     Type = "AtlasSpriteNode"
	FrameAnimationNode  Type = "FrameAnimationNode"
	AnimationPlayerNode Type = "AnimationPlayerNode"
	NineSliceNode       Type = "NineSliceNode"
	TextNode            Type = "TextNode"
	KinematicBodyNode   Type = "KinematicBodyNode"
	ScreenLayerNode     Type = "ScreenLayerNode"
)

// described holds the types all of whose keys are known, with their aliases.
var described = map[Type][]string{
	PlainNode:           {""},
	TextureNode:         {"texture", "sprite"},
	DynamicBodyNode:     {"dynamicbody", "dynamic_body"},
	StaticBodyNode:      {"staticbody", "static_body"},
	CharacterMoverNode:  {"charactermover", "character_mover"},
	AreaNode:            {"area"},
	RaycastNode:         {"raycast"},
	ParticleEmitterNode: {"particle", "particles", "particleemitter"},
	TimerNode:           {"timer"},
	CameraNode:          {"camera"},
}

// otherTypes are the rest of the engine's types, each less its "Node".
const otherTypes = `Spawner LevelGenerator Script AtlasSprite FrameAnimation AnimationPlayer Aseprite
	StateMachine Sound Music KinematicBody VisibilityNotifier ScreenLayer TouchJoystick TouchButton
	Viewport Oscillator Skeleton BoneAttachment AdvancedCamera Path PathFollow NavigationRegion
	NavigationAgent LdtkLevel TileMap Light Joint Text Dialogue LipSync NineSlice Parallax Line
	VectorShape Trail PostEffect BehaviorTree Goap Environment LightOccluder
	UIContainer UILabel UIButton UISlider UICheckbox UIProgressBar UITextInput UIDropdown UIRadioGroup
	UIToggleSwitch UIKnob UINotchedSlider UIVolumeFader UIVolumeMeter UISeparator UIXYPlot UIListView
	UITreeView UIUnorderedList UIOrderedList UITable UIIcon UIToolbar UITabContainer`

// typeByName holds each type under its own name and, in lower case, under every name that it has.
var typeByName = func() map[string]Type {
	all := maps.Clone(described)
	for stem := range strings.FieldsSeq(otherTypes) {
		all[Type(stem+"Node")] = nil
	}
	byName := map[string]Type{}
	for t, aliases := range all {
		for _, name := range append([]string{string(t), strings.ToLower(string(t))}, aliases...) {
			byName[name] = t
		}
	}
	return byName
}()

// canonical returns the engine's own name for t, or t itself if it has none.
func (t Type) canonical() Type {
	if known, ok := typeByName[string(t)]; ok {
		return known
	}
	if known, ok := typeByName[strings.ToLower(string(t))]; ok {
		return known
	}
	return t
}

// known reports whether the engine has such a type. A node of any other acts as a plain Node.
func (t Type) known() bool {
	_, ok := typeByName[string(t.canonical())]
	return ok
}

// isSprite reports whether t draws its texture itself. Any other type gets a child to do that.
func (t Type) isSprite() bool {
	return t == TextureNode || t == AtlasSpriteNode || t == FrameAnimationNode
}

var typeNames = sync.OnceValue(func() []string {
	var all []string
	for name, t := range typeByName {
		if name == string(t) {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return all
})
