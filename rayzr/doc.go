// Package rayzr loads, edits, checks and exports projects of the Rayzr engine.
//
// Begin with [Open], which takes a project's folder or its .rayzr package, or
// with [Load] for any [io/fs.FS]. [Project.Scene] gives a scene as its file has it,
// in plain structs:
//
//	scene, err := project.Scene("main")
//	...
//	scene.Find("Crate").Position.X += 32
//	err = project.SaveScene(scene)
//
// Saving rewrites only what was edited. Comments, key order, unknown keys and
// the spelling of numbers all stay.
//
// [Project.Resolve] gives a scene as the engine builds it, with its components
// in place. [Check] finds a project's faults and [Export] packs it.
//
// Lengths are pixels with y pointing down, angles are degrees clockwise, and
// times are seconds. The tags of each field give its key, the older spellings
// that are also read, and its default.
package rayzr
