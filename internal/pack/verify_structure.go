package pack

import (
	"context"
	"io"

	"github.com/gamepak/gamepak/internal/fileio"
)

// VerifyStructure is the rest of [Archive.Verify], for a caller that reads every content itself.
func VerifyStructure(ctx context.Context, a *Archive) error {
	hashed, payloads, err := a.toVerify(VerifyOptions{})
	if err != nil {
		return err
	}
	for _, p := range hashed {
		if _, err := fileio.Copy(io.Discard, fileio.Watch(ctx, a.hashChecker(p), nil)); err != nil {
			return err
		}
	}
	for _, r := range payloads {
		if err := r.checkTable(); err != nil {
			return err
		}
	}
	return a.reportOddities(payloads, nil)
}
