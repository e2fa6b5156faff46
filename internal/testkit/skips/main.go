// Skips reads the output of "go test -json", prints each package's result, the
// output of what failed and every skipped test, and fails if a test did. It also
// fails for a skip whose reason does not match the regular expression that is its
// argument, so that a missing program cannot pass for a passing test.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

type event struct{ Action, Package, Test, Output string }

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go test -json ./... | skips ALLOWED-REASONS")
		os.Exit(2)
	}
	if !report(os.Stdout, os.Stdin, regexp.MustCompile(os.Args[1])) {
		os.Exit(1)
	}
}

func report(w io.Writer, events io.Reader, allowed *regexp.Regexp) bool {
	output, counts := map[string][]string{}, map[string]int{}
	for decoder := json.NewDecoder(events); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			fmt.Fprintln(w, err)
			return false
		}
		name := e.Package + " " + e.Test
		switch {
		case e.Action == "build-output", e.Action == "output" && e.Test == "" && e.Output != "PASS\n":
			fmt.Fprint(w, e.Output)
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			output[name] = append(output[name], e.Output)
		case e.Action == "fail":
			counts["fail"]++
			fmt.Fprint(w, strings.Join(output[name], ""))
		case e.Action == "pass" && e.Test != "":
			counts["pass"]++
		case e.Action == "skip" && e.Test != "":
			lines, verdict := output[name], "skip"
			reason := strings.TrimSpace(strings.Join(lines[:max(0, len(lines)-1)], "")) // the last is "--- SKIP"
			if !allowed.MatchString(reason) {
				verdict = "fail"
			}
			counts[verdict]++
			fmt.Fprintf(w, "%s\t%s was skipped: %s\n", strings.ToUpper(verdict), name, reason)
		}
	}
	fmt.Fprintf(w, "%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
	return counts["fail"] == 0 && counts["pass"] > 0
}
