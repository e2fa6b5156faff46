package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
)

// A verdict is what verify found of one pack.
type verdict struct {
	Pack  string `json:"pack"`
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
	*gamepak.Info
}

func newVerifyCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:     "verify PACK...",
		Short:   "Check every byte of packs",
		Long:    "Decode every file and check all sizes, checksums and paths. Exits with 1 if any pack fails.",
		Example: "  gamepak verify game.rpak Resources/Core.fores",
		Args:    needs("PACK..."),
		RunE: func(cmd *cobra.Command, args []string) (failure error) {
			var verdicts []verdict
			for _, name := range withoutPatches(args) {
				v := verdict{Pack: name, OK: true}
				switch err := c.verify(cmd.Context(), &v); {
				case cmd.Context().Err() != nil:
					return err
				case err != nil:
					v.OK, v.Error, failure = false, err.Error(), errReported
					c.fail(err)
				case !c.json:
					c.printf("%s: ok, %s, %s\n", printable(name), count(v.Files, "file"), size(v.Size))
					_ = c.flush() // the error stays, and run reports it
				}
				verdicts = append(verdicts, v)
			}
			if c.json {
				return errors.Join(c.printJSON(verdicts), failure)
			}
			return failure
		},
	}
}

func (c *console) verify(ctx context.Context, v *verdict) error {
	pack, err := c.openPack(ctx, v.Pack)
	if err != nil {
		return err
	}
	defer pack.Close()
	v.Info = new(pack.Info())
	c.warnOfHost(v.Pack, v.Host)
	c.warnOfPatch(v.Patch)
	return pack.Verify(ctx, gamepak.VerifyOptions{
		Progress: c.progress,
		Warn:     func(message string) { c.warn(v.Pack + ": " + message) },
	})
}
