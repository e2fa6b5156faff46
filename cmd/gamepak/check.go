package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/check"
)

func newCheckCommand(c *console) *cobra.Command {
	var (
		p                  project
		strict, references bool
	)
	cmd := &cobra.Command{
		Use:   "check PROJECT",
		Short: "Find a project's missing, misspelled and unused files",
		Long: `Print what is wrong with the project in the folder PROJECT, the files that it uses
and those that it does not. With --quiet, print only what is wrong. The exit code
is 1 if there is an error or, with --strict, a warning.`,
		Example: `  gamepak check mygame
  gamepak check mygame --strict --quiet
  gamepak check mygame --refs --json`,
		Args: needs("PROJECT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := p.report(cmd, c, args[0])
			if err != nil {
				return err
			}
			if !references {
				r.References = nil
			}
			if !c.json {
				c.printReport(r)
			}
			err = c.finish(r, "%s: %s; %s used, %d unused",
				args[0], countFindings(r), count(len(r.Files), "file"), len(r.Unused))
			if err == nil && r.Err(strict) != nil {
				return errReported
			}
			return err
		},
	}
	p.addFlags(cmd)
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on a warning too")
	cmd.Flags().BoolVar(&references, "refs", false,
		"also print each string that looks like a path, and what it resolved to")
	return cmd
}

// printReport puts the findings last, where a long listing cannot scroll them away.
func (c *console) printReport(r *check.Report) {
	if !c.quiet {
		c.printFiles("Used", r.Files)
		c.printFiles("Unused", r.Unused)
	}
	if len(r.References) > 0 {
		c.printf("References:\n")
		for _, ref := range r.References {
			c.printf("  %s: %q -> %s\n", printable(ref.String()), ref.Text, describeTargets(ref.Targets))
		}
	}
	for _, finding := range r.Findings {
		c.printf("%s\n", printable(finding.String()))
	}
}

func (c *console) printFiles(title string, files []check.File) {
	if len(files) == 0 {
		return
	}
	c.printf("%s: %s, %s\n", title, count(len(files), "file"), size(totalSize(files)))
	for _, f := range files {
		note := ""
		if f.PatternOnly {
			note = "  (only through a pattern)"
		}
		c.printf("%9s  %s%s\n", size(f.Size), printable(f.Path), note)
	}
}

func describeTargets(targets []string) string {
	if len(targets) == 0 {
		return "nothing"
	}
	return printable(strings.Join(targets, ", "))
}

func totalSize(files []check.File) (total int64) {
	for _, f := range files {
		total += f.Size
	}
	return total
}
