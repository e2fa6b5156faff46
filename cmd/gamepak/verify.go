package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
)

// A verdict is what verify found of one pack.
type verdict struct {
	Pack  string `json:"pack"`
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
	Code  string `json:"code,omitempty"`
	*gamepak.Info
}

func newVerifyCommand(c *console) *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use:     "verify PACK...",
		Short:   "Check every byte of packs",
		Long:    "Decode every file and check all sizes, checksums and paths. Exits with 1 if any pack fails.",
		Example: "  gamepak verify game.rpak Resources/Core.fores",
		Args:    needs("PACK..."),
		RunE: func(cmd *cobra.Command, args []string) (failure error) {
			if only != "" && only != "base" && only != "patch" {
				return usagef("--only takes base or patch")
			}
			var verdicts []verdict
			for _, name := range withoutPatches(args) {
				v := verdict{Pack: name, OK: true}
				switch err := c.verify(cmd.Context(), &v, only); {
				case cmd.Context().Err() != nil:
					return err
				case err != nil:
					v.OK, v.Error, v.Code, failure = false, err.Error(), codeFor(err), errReported
					c.fail(err)
				case !c.json && only != "":
					c.printf("%s: its %s is ok\n", printable(name), only)
				case !c.json:
					c.printf("%s: ok, %s, %s\n", printable(name), count(v.Files, "file"), size(v.Size))
					_ = c.flush() // run flushes again and reports the error
				}
				verdicts = append(verdicts, v)
			}
			if c.json {
				return errors.Join(c.printJSON(verdicts), failure)
			}
			return failure
		},
	}
	cmd.Flags().StringVar(&only, "only", "", "check only one `FILE` of a fores pair: base or patch")
	return cmd
}

func (c *console) verify(ctx context.Context, v *verdict, only string) error {
	pack, err := c.openPack(ctx, v.Pack)
	if err != nil {
		return err
	}
	defer pack.Close()
	v.Info = new(pack.Info())
	c.warnOfHost(v.Pack, v.Host)
	c.warnOfPatch(v.Patch)
	switch patched := v.Patch != nil && v.Patch.CommittedSize > 0; {
	case only == "patch" && !patched:
		return fmt.Errorf("%s has no patch that applies", v.Pack)
	case patched && !c.quiet:
		c.say("note: %s", servedBaseNote(v.Pack))
	}
	return pack.Verify(ctx, gamepak.VerifyOptions{
		SkipBase: only == "patch", SkipPatch: only == "base",
		Progress: c.progress,
		Warn:     func(message string) { c.warn(v.Pack + ": " + message) },
	})
}
