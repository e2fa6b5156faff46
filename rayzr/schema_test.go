package rayzr

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/rayzr/internal/jsonbind"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

//go:generate go test -run TestSchemasAreCurrent -update

var update = flag.Bool("update", false, "rewrite the schemas")

// fieldComments lets the schemas say what the Go documentation says.
func fieldComments(t *testing.T) jsonbind.Describer {
	comments := map[string]string{}
	for _, name := range []string{"config.go", "geometry.go", "node.go", "nodefile.go", "scene.go", "shape.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		testkit.Must(t, err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				for inner := range ast.Preorder(spec) {
					if f, ok := inner.(*ast.Field); ok && len(f.Names) > 0 {
						comments[spec.Name.Name+"."+f.Names[0].Name] = sentence(f.Names[0].Name,
							f.Doc.Text()+f.Comment.Text())
					}
				}
			}
		}
	}
	return func(structName, field string) string { return comments[structName+"."+field] }
}

func sentence(field, comment string) string {
	words := strings.Fields(comment)
	if len(words) == 0 {
		return ""
	}
	if words[0] == field {
		if words = words[1:]; words[0] == "is" || words[0] == "are" {
			words = words[1:]
		}
	}
	text := strings.Join(words, " ")
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

func TestSchemasAreCurrent(t *testing.T) {
	describe := fieldComments(t)
	config, scene, node := configLayout().Schema(describe), sceneLayout().Schema(describe), anyLayout().Schema(describe)
	node["properties"].(jsonbind.Schema)["type"].(jsonbind.Schema)["examples"] = typeNames()
	config["title"], scene["title"], scene["$defs"] = "Rayzr project", "Rayzr scene", jsonbind.Schema{"node": node}
	for name, schema := range map[string]jsonbind.Schema{"schema/project.schema.json": config,
		"schema/scene.schema.json": scene} {
		schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
		want, err := jsondoc.New(schema).Bytes()
		testkit.Must(t, err)
		if *update {
			testkit.Must(t, os.WriteFile(name, want, 0o666))
		}
		if got, _ := os.ReadFile(name); string(got) != string(want) {
			t.Errorf("%s is out of date; run go generate", name)
		}
	}
}

func compileSchema(t *testing.T, file string) *jsonschema.Schema {
	schema, err := jsonschema.NewCompiler().Compile(file)
	testkit.Must(t, err)
	return schema
}

func TestSchemasJudgeAsCheckDoes(t *testing.T) {
	config, scene := compileSchema(t, "schema/project.schema.json"), compileSchema(t, "schema/scene.schema.json")
	for name, schema := range map[string]*jsonschema.Schema{ProjectFile: config, harbour: scene, cove: scene} {
		v, err := openSample(t).readObject(name)
		testkit.Must(t, err)
		testkit.Must(t, schema.Validate(v.Any()))
	}
	// Any one known key, with a value of any type, is wrong to both or to neither.
	var keys [][]string
	var collect func(s jsonbind.Schema, path ...string)
	collect = func(s jsonbind.Schema, path ...string) {
		keys = append(keys, path)
		properties, _ := s["properties"].(jsonbind.Schema)
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			collect(properties[name].(jsonbind.Schema), append(slices.Clone(path), name)...)
		}
	}
	agree := func(schema *jsonschema.Schema, layout *jsonbind.Layout, wrap func(any) any) {
		keys = nil
		collect(layout.Schema(func(_, _ string) string { return "" }))
		for _, path := range keys[1:] {
			for _, value := range []any{true, 3, "x", []int{1, 2, 3}, []string{"x"}, []any{struct{}{}}, struct{}{}} {
				d := jsondoc.EditAs(jsondoc.Object, jsondoc.Value{})
				d.Set(jsondoc.New(value), path...)
				v, err := d.Value()
				testkit.Must(t, err)
				wrong := false
				layout.Check(v, func(p jsonbind.Problem) { wrong = wrong || p.Kind == jsonbind.WrongType })
				if err := schema.Validate(wrap(v.Any())); wrong != (err != nil) {
					t.Errorf("%s: check finds it wrong: %v; the schema says: %v", v.Raw(), wrong, err)
				}
			}
		}
	}
	agree(config, configLayout(), func(v any) any { return v })
	agree(scene, sceneLayout(), func(v any) any { return v })
	agree(scene, anyLayout(), func(v any) any { return map[string]any{"root": v} })
}
