package main

import (
	"bytes"
	"encoding/xml"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// The benchmark runs its tasks by starting itself, which here is the test binary.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "task" {
		main()
		return
	}
	os.Exit(m.Run())
}

// A target that misspelt a job, contender or input would be "not run" for ever.
func TestEveryTargetCanBeMeasured(t *testing.T) {
	all, ones := results{}, figures{}
	for figure := range formats {
		ones[figure] = 1
	}
	for _, j := range jobs {
		for _, input := range slices.Concat(j.inputs, j.large) {
			for _, c := range j.contenders {
				all[key{j.name, c.name, input}] = []figures{ones}
			}
		}
	}
	wanted := slices.Clone(targets)
	for _, h := range headlines {
		wanted = append(wanted, h.perFormat...)
	}
	for _, target := range wanted {
		if _, count := target.measure(all); count != len(target.inputs) {
			t.Errorf("%s: measured on %d of %v", target.name, count, target.inputs)
		}
	}
}

func TestTargetIsGeometricMeanOfMedians(t *testing.T) {
	r := results{
		{"j", "ours", "a"}: {{millis: 10}, {millis: 900}, {millis: 1}},
		{"j", "peer", "a"}: {{millis: 10}, {millis: 30}},
		{"j", "ours", "b"}: {{millis: 5}},
		{"j", "peer", "b"}: {{millis: 40}},
		{"j", "ours", "c"}: {{millis: 5}}, // with no peer
	}
	target := faster("j", "ours", "peer", []string{"a", "b", "c"}, 3)
	if got, count := target.measure(r); math.Abs(got-4) > 1e-9 || count != 2 {
		t.Errorf("got %v on %d inputs, want 4 on 2", got, count)
	}
	ceiling := atMost("j", size, "ours", "peer", nil, 3)
	if !target.holds(3) || !target.holds(4) || target.holds(2) ||
		!ceiling.holds(3) || !ceiling.holds(2) || ceiling.holds(4) {
		t.Error("wrong verdict")
	}
}

func TestRun(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("the benchmark needs Linux, and builds the command")
	}
	t.Setenv("PATH", os.Getenv("PATH")) // restores it afterwards
	dir := t.TempDir()
	o := options{
		only: []string{
			"pack", "load", "cold", "fetch", "read", "stream", "extract", "diff", "project", "update", "launcher",
		},
		inputs: []string{"tiny"}, runs: 2, budget: time.Second,
		cache: dir, tmp: dir, markdown: filepath.Join(dir, "report.md"), svg: filepath.Join(dir, "chart.svg"),
	}
	var stdout bytes.Buffer
	if err := run(t.Context(), o, &stdout); err != nil {
		t.Fatal(err)
	}
	markdown, _ := os.ReadFile(o.markdown)
	if !regexp.MustCompile(`\| gamepak fores \| [\d.]+ m?s, \d+ B \|`).Match(markdown) ||
		!strings.Contains(stdout.String(), "== read") {
		t.Errorf("the report lacks measurements:\n%s", markdown)
	}

	chart, _ := os.ReadFile(o.svg)
	o.only, o.inputs = []string{"diff"}, []string{"tiny", t.TempDir()} // the second has no file to pack or edit
	if err := run(t.Context(), o, &stdout); err == nil {
		t.Error("an empty folder was measured")
	}
	for path, want := range map[string][]byte{o.markdown: markdown, o.svg: chart} {
		if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
			t.Errorf("a failed run changed %s", path)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "gamepak-bench-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestWrongResultEndsTheRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark needs Linux")
	}
	s, stop := newSite(t.TempDir(), "", "", "")
	defer stop()
	j := job{shows: []string{growth}}
	c := contender{
		setup: []string{"truncate -s 10 out"}, command: "true && dd if=/dev/zero of=out bs=1M count=1",
		check: "test -s out",
	}
	if f, err := s.measure(t.Context(), j, c); err != nil || f[growth] != 1<<20-10 || f[written] < 1<<20 {
		t.Errorf("got %v, %v", f, err)
	}
	c.check = "test -d out"
	if _, err := s.measure(t.Context(), j, c); err == nil {
		t.Error("a failed check was ignored")
	}
}

func TestReportOpensWithHeadlinesAndMisses(t *testing.T) {
	b := bench{results: results{
		{"mod", "gamepak rpak", "wesnoth"}:           {{millis: 10}},
		{"mod", "extract and pack rpak", "wesnoth"}:  {{millis: 15}},
		{"mod", "gamepak fores", "wesnoth"}:          {{millis: 10}},
		{"mod", "extract and pack fores", "wesnoth"}: {{millis: 30}},
	}}
	r := b.report()
	if rows := r[0].rows; len(rows) != 2 || !slices.Equal(rows[1][1:], []string{"1.50×", "", "3.00×"}) {
		t.Errorf("headlines: %q", rows)
	}
	if rows := r[1].rows; len(rows) != 2 || !strings.HasPrefix(rows[1][0], "mod: gamepak rpak") {
		t.Errorf("missed: %q", rows)
	}
}

func TestMissingAndSlowPeersAreSkipped(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark needs Linux")
	}
	for command, skipped := range map[string]bool{
		"no-such-peer": true, "env no-such-peer": true, "timeout 0.01 sleep 10": true, "false": false,
	} {
		_, err := execute(t.Context(), "", strings.Fields(command)...)
		if err == nil || errors.Is(err, errAbsent) != skipped {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestChartHasABarForEachMeasuredSpeed(t *testing.T) {
	var svg struct {
		Rects []struct{} `xml:"rect"`
		Texts []string   `xml:"text"`
	}
	r := results{{"fnv", "AVX2", builtIn}: {{millis: 10}}, {"fnv", "hash/fnv", builtIn}: {{millis: 35}}}
	if err := xml.Unmarshal(chart(r), &svg); err != nil {
		t.Fatal(err)
	}
	if bars := len(svg.Rects) - 1; bars != 1 || !slices.Contains(svg.Texts, "3.50×") {
		t.Errorf("%d bars, and the labels %q", bars, svg.Texts)
	}
}
