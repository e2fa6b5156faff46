package main

import "slices"

const rebuild = "gamepak build build-{f}"

// builtRight joins the five packs, and compares them with their source.
var builtRight = and("mkdir out", "gamepak pack build-{f}/dist/1.{f} build-{f}/dist/2.{f} build-{f}/dist/3.{f} "+
	"build-{f}/dist/4.{f} build-{f}/dist/5.{f} -o out/game.{f}", samePack(scratch, "source"))

var buildJobs = []job{{
	name: "build", about: "Build five packs from one tree: afresh, with nothing changed, and after one edit. " +
		"Beside it, one pack of the tree.",
	inputs: wesnoth, maxRuns: 3, shows: []string{cpu},
	contenders: slices.Concat(
		contender{name: "pack {f}", setup: []string{"mkdir out"}, command: "gamepak pack source -o out/game.{f}",
			check: samePack(scratch, "source")}.perFormat(),
		contender{name: "clean {f}", setup: []string{"test -d source", "rm -rf build-{f}/dist build-{f}/.gamepak"},
			command: rebuild, check: builtRight}.perFormat(),
		contender{name: "unchanged {f}", setup: []string{rebuild}, command: rebuild, check: builtRight}.perFormat(),
		contender{name: "one edit {f}", setup: []string{rebuild, "bench task edit source 7"},
			command: rebuild, check: builtRight}.perFormat()),
}, {
	name: "mod", about: "Change one file of a pack, by laying a folder over it, or by extracting and packing it.",
	inputs: wesnoth, maxRuns: 3, shows: []string{cpu},
	contenders: slices.Concat(
		contender{name: "gamepak {f}", setup: []string{"mkdir out"},
			command: "gamepak pack game.{f} change -o out/game.{f}", check: samePack(scratch, "modded")}.perFormat(),
		contender{name: "extract and pack {f}", setup: []string{"mkdir out"}, check: samePack(scratch, "modded"),
			command: and("gamepak extract game.{f} -o out/files", "cp -r change/. out/files",
				"gamepak pack out/files -o out/game.{f}")}.perFormat()),
}}
