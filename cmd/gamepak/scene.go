package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/rayzr"
)

func newSceneCommand(c *console) *cobra.Command {
	var svg string
	var force bool
	cmd := &cobra.Command{
		Use:   "scene PROJECT [SCENE]",
		Short: "Print or draw a Rayzr scene",
		Long: `Print a scene's nodes as the engine builds them, with components in place and
positions in the world. PROJECT is a folder or a pack. SCENE is a scene's name or
path, and by default the initial one. A scene's file alone stands for both.`,
		Example: `  gamepak scene examples/rayzr
  gamepak scene game.rayzr Cove --svg cove.svg`,
		Args: needs("PROJECT", "[SCENE]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, name := projectOf(args[0])
			if len(args) > 1 {
				name = args[1]
			}
			project, closeProject, err := c.openRayzr(cmd.Context(), source)
			if err != nil {
				return err
			}
			defer closeProject()
			written, err := project.Scene(name)
			if err != nil {
				return err
			}
			scene, err := project.Resolve(written)
			if err != nil {
				return err
			}
			c.warnOfMissingParts(written, scene)
			if svg != "" {
				if err := c.writeSVG(project, written, svg, force); err != nil || svg == "-" {
					return err
				}
			}
			return c.printScene(written.Path, scene)
		},
	}
	cmd.Flags().StringVar(&svg, "svg", "", "draw the scene in `FILE`, or with - on standard output")
	addForceFlag(cmd, &force, "drawing of a scene")
	return cmd
}

// warnOfMissingParts says why a scene shows a default value, no nodes or a placeholder.
func (c *console) warnOfMissingParts(written, scene *rayzr.Scene) {
	faults := slices.DeleteFunc(written.Findings(), func(f check.Finding) bool { return f.Severity != check.Error })
	if len(faults) > 0 {
		c.warn(fmt.Sprintf("%s: %s, so the default is shown; gamepak check lists every such value",
			faults[0].Place, faults[0].Message))
	}
	if len(scene.Root.Children()) == 0 {
		c.warn(written.Path + " has no nodes in root.children, which is where a scene keeps them")
	}
	for n := range scene.All() {
		if link := cmp.Or(n.Component, n.NodeType); link != "" {
			c.warn(fmt.Sprintf("%s: %q is missing or does not load; gamepak check says more", n.Path(), link))
		}
	}
}

// projectOf returns the project that a JSON file lies in, and the file's path there
// unless it is project.json. Anything else is returned as it is.
func projectOf(file string) (project, scene string) {
	full, err := filepath.Abs(file)
	if err != nil || !strings.EqualFold(filepath.Ext(file), ".json") {
		return file, ""
	}
	if filepath.Base(file) == rayzr.ProjectFile {
		return filepath.Dir(file), ""
	}
	for dir := full; dir != filepath.Dir(dir); {
		dir, scene = filepath.Dir(dir), path.Join(filepath.Base(dir), scene)
		if _, err := os.Stat(filepath.Join(dir, rayzr.ProjectFile)); err == nil {
			return dir, scene
		}
	}
	return file, ""
}

func (c *console) openRayzr(ctx context.Context, name string) (project *rayzr.Project, release func(), err error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		project, err := rayzr.Open(name)
		return project, func() {}, err
	}
	pack, err := c.openPack(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	release = func() { _ = pack.Close() } // it was only read
	if project, err = rayzr.Load(pack); err != nil {
		release()
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	return project, release, nil
}

func (c *console) writeSVG(project *rayzr.Project, scene *rayzr.Scene, path string, force bool) error {
	if path == "-" {
		return project.WriteSVG(c.out, scene)
	}
	if !strings.EqualFold(filepath.Ext(path), ".svg") { // so that a typo cannot overwrite the scene
		return usagef("--svg takes a name that ends in .svg, not %q", path)
	}
	var drawing bytes.Buffer
	if err := project.WriteSVG(&drawing, scene); err != nil {
		return err
	}
	return writeOutputFile(path, drawing.Bytes(), "drawing of a scene", "\npolygon, polyline { stroke-width: ", force)
}

// sceneNode is a node as --json shows it, with its place in the world.
type sceneNode struct {
	Name      string      `json:"name"`
	Type      rayzr.Type  `json:"type"`
	Position  rayzr.Vec2  `json:"position"`
	Scale     rayzr.Vec2  `json:"scale"`
	Rotation  float64     `json:"rotation"`
	Enabled   bool        `json:"enabled"`
	Visible   bool        `json:"visible"`
	Layer     int         `json:"layer"`
	Texture   string      `json:"texture,omitempty"`
	Script    string      `json:"script,omitempty"`
	Component string      `json:"component,omitempty"`
	Children  []sceneNode `json:"children,omitempty"`
}

func childrenOf(parent *rayzr.Node) []sceneNode {
	nodes := []sceneNode{}
	for _, n := range parent.Children() {
		at := n.World()
		nodes = append(nodes, sceneNode{
			n.Name, n.Type, at.Position, at.Scale, at.Rotation, n.Enabled, n.Visible, n.Layer,
			n.Texture, cmp.Or(n.Script, &rayzr.Script{}).Path, cmp.Or(n.From, n.Component), childrenOf(n),
		})
	}
	return nodes
}

func (c *console) printScene(path string, scene *rayzr.Scene) error {
	if c.json {
		return c.printJSON(map[string]any{"name": scene.Name, "path": path, "nodes": childrenOf(scene.Root)})
	}
	c.printf("%s (%s)\n", printable(cmp.Or(scene.Name, "unnamed")), printable(path))
	c.printNodes(scene.Root, "")
	return nil
}

func (c *console) printNodes(parent *rayzr.Node, indent string) {
	children := parent.Children()
	for i, n := range children {
		branch, below := "├─ ", "│  "
		if i == len(children)-1 {
			branch, below = "└─ ", "   "
		}
		details := strings.Join(nodeDetails(n), ", ")
		c.printf("%s%s%s  %s  %s\n", indent, branch, printable(n.Name), printable(string(n.Type)), details)
		c.printNodes(n, indent+below)
	}
}

func nodeDetails(n *rayzr.Node) []string {
	round := func(f float64) string {
		return strconv.FormatFloat(math.Round(f*100)/100+0, 'f', -1, 64) // adding 0 turns -0 into 0
	}
	at := n.World()
	details := []string{"at (" + round(at.Position.X) + ", " + round(at.Position.Y) + ")"}
	note := func(applies bool, text string) {
		if applies {
			details = append(details, text)
		}
	}
	note(at.Rotation != 0, "turned "+round(at.Rotation)+"°")
	note(at.Scale != rayzr.Vec2{X: 1, Y: 1}, "scaled "+round(at.Scale.X)+"×"+round(at.Scale.Y))
	note(!n.Visible, "hidden")
	note(!n.Enabled, "disabled")
	for _, shape := range n.Shapes {
		note(true, string(shape.Type))
	}
	for _, file := range []string{n.Texture, cmp.Or(n.Script, &rayzr.Script{}).Path, n.From} {
		note(file != "", printable(file))
	}
	return details
}
