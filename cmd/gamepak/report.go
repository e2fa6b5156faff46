package main

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/redact"
	"github.com/gamepak/gamepak/report"
)

func newReportCommand(c *console) *cobra.Command {
	var out, against string
	var force bool
	cmd := &cobra.Command{
		Use:   "report PACK -o FILE.html",
		Short: "Show where a pack's bytes go, as a web page",
		Long: `Write one self-contained page with a treemap of folders, sizes by file type, the
largest files and duplicates. With --against it also lists every change.`,
		Example: `  gamepak report game.rpak -o sizes.html
  gamepak report v2.rpak -o sizes.html --against v1.rpak`,
		Args: needs("PACK"),
		PreRunE: func(*cobra.Command, []string) error {
			// This also keeps a mistyped command from replacing a pack.
			if ext := strings.ToLower(filepath.Ext(out)); ext != ".html" && ext != ".htm" {
				return usagef("the report is a web page, so -o needs a name that ends in .html")
			}
			return nil
		},
		RunE: c.withPack(func(ctx context.Context, pack *gamepak.Archive, args []string) error {
			o := report.Options{Name: shortName(args[0]), Progress: c.progress}
			if against != "" {
				old, err := c.openPack(ctx, against)
				if err != nil {
					return err
				}
				defer old.Close()
				o.Against, o.AgainstName = old, shortName(against)
			}
			r, err := report.New(ctx, pack, o)
			if err != nil {
				return err
			}
			if err := writeReport(out, r, force); err != nil {
				return err
			}
			return c.finish(r, "%s: a report on %s in %s", out, count(r.Pack.Files, "file"), size(r.Pack.PackSize))
		}),
	}
	addOutputFlag(cmd, &out, "write the page to `FILE.html`")
	addForceFlag(cmd, &force, "report")
	cmd.Flags().StringVar(&against, "against", "", "compare with the pack `OLD`")
	return cmd
}

// shortName keeps a private folder or a URL's token out of a page that will be passed around.
func shortName(pack string) string {
	return filepath.Base(redact.URL(pack))
}

func writeReport(path string, r *report.Report, force bool) error {
	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		return err
	}
	return writeOwnFile(path, page.Bytes(), "report", " · size report</title>", force)
}
