package rayzr

import (
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/rayzr/internal/jsonbind"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// ProjectFile is the name of the file that makes a folder a Rayzr project.
const ProjectFile = check.RayzrProjectFile

// Config is the content of project.json. In it and in its parts, Extra holds
// the keys that have no field.
type Config struct {
	Format        int    `key:"format" default:"0"` // the version of the file; 0 and 1 read alike
	Name          string `key:"name" default:"Untitled Project" always:""`
	Version       string `key:"version" default:"1.0.0"`
	EngineVersion string `key:"engine_version"`
	Language      string `key:"language"`
	Icon          string `key:"icon" path:""`
	// InitialScene is the scene that the game starts in: the path of a listed
	// one, or its name, or the path of another.
	InitialScene string `key:"initial_scene" default:"main" path:""`
	// Scenes are the files of the game's scenes.
	Scenes []string `key:"scenes" path:""`
	// Globals are scripts that outlive each scene.
	Globals []Global `key:"globals"`

	Window  Window       `key:"window"`
	Physics Physics      `key:"physics"`
	Video   Video        `key:"video"`
	Audio   Audio        `key:"audio"`
	Input   Input        `key:"input"`
	Export  ExportConfig `key:"export"`
	// TextureImport holds import settings by the path of each texture.
	TextureImport map[string]any `key:"texture_import"`

	Extra map[string]any `key:"*" known:"scene_flow,debug,accessibility,palette,scripting,lighting"`

	source jsondoc.Value
}

// A Global is a script that outlives each scene.
type Global struct {
	Name   string         `key:"name"`
	Script string         `key:"script" path:""`
	Extra  map[string]any `key:"*" open:""`
}

// Window is the game's window.
type Window struct {
	Title         string         `key:"title" default:"Rayzr"`
	Width         int            `key:"width" default:"1280"`
	Height        int            `key:"height" default:"720"`
	VirtualWidth  float64        `key:"virtual_width" default:"1280"` // the width that the game is laid out for
	VirtualHeight float64        `key:"virtual_height" default:"720"` // the height that the game is laid out for
	TargetFPS     int            `key:"target_fps" default:"60"`
	Extra         map[string]any `key:"*"`
}

// Physics holds the settings of the physics world.
type Physics struct {
	Gravity   Vec2           `key:"gravity" default:"[0, 980]"` // in pixels a second squared, y pointing down
	DebugDraw bool           `key:"debug_draw" default:"true"`
	Layers    []string       `key:"layers"` // the names of up to 16 collision layers
	Extra     map[string]any `key:"*" known:"fps"`
}

// Video holds the settings of the display.
type Video struct {
	VSync          bool           `key:"vsync" default:"true"`
	Resizable      bool           `key:"resizable" default:"true"`
	Fullscreen     bool           `key:"fullscreen" default:"false"`
	MSAA           bool           `key:"msaa" default:"false"`
	HighDPI        bool           `key:"high_dpi" default:"false"`
	SharpScaling   bool           `key:"sharp_scaling" default:"false"`
	IntegerScaling bool           `key:"integer_scaling" default:"false"`
	PixelSnap      bool           `key:"pixel_snap" default:"false"`
	SmoothCamera   bool           `key:"smooth_camera" default:"false"`
	Fill           string         `key:"fill"` // how a window of another shape is filled; with bars if none is named
	Extra          map[string]any `key:"*"`
}

// Audio holds the volumes, from 0 to 1, and the buses.
type Audio struct {
	MasterVolume float64        `key:"master_volume" default:"1"`
	MusicVolume  float64        `key:"music_volume" default:"1"`
	SFXVolume    float64        `key:"sfx_volume" default:"1"`
	Buses        []any          `key:"buses"`
	Extra        map[string]any `key:"*"`
}

// Input holds the game's controls.
type Input struct {
	Actions      any            `key:"actions"`
	TouchAsMouse bool           `key:"touch_as_mouse" default:"true"`
	Extra        map[string]any `key:"*" open:""`
}

// ExportConfig holds the settings of the editor's export.
type ExportConfig struct {
	Compress    bool           `key:"compress" default:"true"`
	IncludeFont bool           `key:"include_font" default:"true"`
	Targets     []string       `key:"targets" enum:"macos,windows,linux,web,android"` // the host's if there are none
	Executable  string         `key:"executable"`
	OutputDir   string         `key:"output_dir" path:""` // the folder of the builds, which is never packed
	BundleID    string         `key:"bundle_id"`
	Presets     []Preset       `key:"presets"`
	Extra       map[string]any `key:"*" open:""`
}

// A Preset is one build of the game. Make one with [NewPreset]. Its fields from
// Executable on override the project's, unless they are zero.
type Preset struct {
	Name       string   `key:"name" always:""`
	Target     string   `key:"target" enum:"macos,windows,linux,web,android"`
	Include    []string `key:"include" path:""` // patterns of the files to pack; all of them if there are none
	Exclude    []string `key:"exclude" path:""` // patterns of the files to leave out, even if included
	SingleFile bool     `key:"single_file" default:"true"`
	Debug      bool     `key:"debug" default:"false"`

	Executable   string `key:"executable"`
	OutputDir    string `key:"output_dir" path:""`
	Version      string `key:"version"`
	Icon         string `key:"icon" path:""`
	WindowTitle  string `key:"window_title"`
	WindowWidth  int    `key:"window_width"`
	WindowHeight int    `key:"window_height"`
	Fullscreen   *bool  `key:"fullscreen"`

	Extra map[string]any `key:"*"`
}

var configLayout = jsonbind.Lazy[Config]("")

// NewPreset returns a preset for this machine's platform, with the engine's defaults.
func NewPreset(name string) Preset {
	var p Preset
	jsonbind.Of[Preset]("").Load(jsondoc.Value{}, &p)
	p.Name, p.Target = name, hostTarget
	return p
}

func loadConfig(v jsondoc.Value) *Config {
	c := &Config{source: v}
	configLayout().Load(v, c)
	return c
}

// Marshal returns the text of project.json. For a configuration that was
// loaded, that is the loaded text with only the edited values changed.
func (c *Config) Marshal() ([]byte, error) {
	return configLayout().Store(c.source, loadConfig(c.source), c).Bytes()
}
