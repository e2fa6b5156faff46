package main

import (
	"fmt"
	"slices"
	"strings"
)

// A headline is a speed ratio for each format, or one that holds for any.
type headline struct {
	name      string
	perFormat []target
}

func speeds(name, job, ours, peer string, inputs []string) headline {
	return headline{name, fasterAs(job, ours, peer, inputs, 1, 1, 1)}
}

var headlines = []headline{
	speeds("Pack, against the engine's method", "pack", "gamepak {f}", "baseline {f}", corpora),
	speeds("Load, against the engine's method", "load", "gamepak {f}", "baseline {f}", corpora),
	speeds("Load from a cold disk, against that on all cores", "cold", "gamepak {f}", "load-parallel {f}", corpora),
	speeds("Read one by one, against PhysicsFS", "read", "gamepak {f}", "PhysicsFS", corpora),
	speeds("Extract, against the engine's method", "extract", "gamepak {f}", "baseline {f}", corpora),
	speeds("Open 100,000 files, against the engine's method", "open", "gamepak {f}", "baseline {f}", []string{"100k"}),
	speeds("Build after one edit, against packing", "build", "one edit {f}", "pack {f}", wesnoth),
	speeds("Change one file, against extracting and packing", "mod", "gamepak {f}", "extract and pack {f}", wesnoth),
	speeds("Install a pack, against a download and hash", "install", "gamepak {f}", "download {f}", wesnoth),
	speeds("Update a huge file, against rsync", "insert", "gamepak {f}", "rsync", huge),
	speeds("Install loose files (no format), against ostree", "tree", "gamepak install", "ostree install", wesnoth),
	speeds("Update loose files (no format), against ostree", "tree", "gamepak update", "ostree update", wesnoth),
}

func headlineSection(r results) section {
	s := section{
		title: "Headlines",
		lines: []string{"How many times as fast gamepak is. Over several games, a figure is the geometric mean."},
		rows:  [][]string{append([]string{"Job"}, packFormats...)},
	}
	for _, h := range headlines {
		cells := make([]string, len(h.perFormat))
		for i, t := range h.perFormat {
			if v, count := t.measure(r); count > 0 {
				cells[i] = t.format(v)
			}
		}
		if strings.Join(cells, "") != "" {
			s.rows = append(s.rows, slices.Insert(cells, 0, h.name))
		}
	}
	return s
}

// missedSection picks the missed targets from the table of all.
func missedSection(all section) section {
	const verdict = 3 // its column
	s := section{title: "Missed targets", rows: [][]string{all.rows[0][:verdict]}}
	held, notRun := 0, 0
	for _, row := range all.rows[1:] {
		switch {
		case strings.HasPrefix(row[verdict], holds):
			held++
		case strings.HasPrefix(row[verdict], missed):
			s.rows = append(s.rows, row[:verdict])
		default:
			notRun++
		}
	}
	s.lines = []string{fmt.Sprintf("Held: %d. Missed: %d. Not run: %d.", held, len(s.rows)-1, notRun)}
	return s
}
