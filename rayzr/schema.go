package rayzr

import _ "embed" // for the schemas

//go:generate go test -run TestSchemasAreCurrent -update

// ConfigSchema is the JSON Schema of project.json, for editors.
//
//go:embed schema/project.schema.json
var ConfigSchema string

// SceneSchema is the JSON Schema of *.scene.json, for editors. Its $defs/node fits a bare component too.
//
//go:embed schema/scene.schema.json
var SceneSchema string
