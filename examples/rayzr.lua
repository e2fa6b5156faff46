-- Packs the sample project, mounts the package and reads it back.
-- Run it from the folder that holds examples/: gamepak lua examples/rayzr.lua
local out = ... or "lighthouse.rayzr"

assert(Project.export_rayzr("examples/rayzr", out))
assert(Project.load(out))

print("has the cove:", Project.has_file("scenes/cove.scene.json"))
print("keeper.png:", #Project.read_file("assets/textures/keeper.png") .. " bytes")
print("high tide:", require("tide").height(0))
print("first scene:", Project.serialize_scene():match('"name": "(.-)"'))
