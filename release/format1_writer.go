package release

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	old "github.com/gamepak/gamepak/internal/dist/old/release"
)

// writesFormat1 reports whether a release is still written in format 1, for the updater to read.
func (s *Store) writesFormat1(ctx context.Context, c Change, o Options) bool {
	if c.check(o.Confirm) != nil || o.Upgrade || o.Rollout != 0 || o.Notes+c.Folder+c.Platform+c.Launch != "" || c.Optional != nil {
		return false
	}
	heads, _ := s.readHeads(ctx) // either writer reports the error
	return !slices.ContainsFunc(heads, func(c *channel) bool { return c.latest().Format == manifest.Version })
}

func (s *Store) inFormat1(o Options, do func(*old.Store, old.Options) (old.Result, error)) (result Result, err error) {
	store, err := old.Open(s.name, old.StoreOptions(s.options))
	if err != nil {
		return result, err
	}
	made, err := do(store, old.Options{
		Key: o.Key, KeyFile: o.KeyFile, Trust: o.Trust, Channel: o.Channel, Empty: o.Empty, Product: o.Product,
		Label: o.Label, History: o.History, Confirm: old.Confirm(o.Confirm), DryRun: o.DryRun,
		MaxDownload: o.MaxDownload, Limits: o.Limits, Progress: o.Progress,
	})
	b, _ := json.Marshal(made)
	_ = json.Unmarshal(b, &result)
	for from, to := range map[error]error{
		old.ErrConflict: ErrConflict, old.ErrUntrusted: ErrUntrusted, old.ErrBudget: ErrBudget, old.ErrDrop: ErrDrop,
		old.ErrNoConditionalWrites: ErrNoConditionalWrites, old.ErrRevert: ErrRevert, old.ErrShrink: ErrShrink,
		old.ErrOtherFormat: ErrOtherFormat, old.ErrRolledBack: ErrRolledBack, old.ErrKeyShipped: ErrKeyShipped,
	} {
		if errors.Is(err, from) {
			err = alsoError{err, to}
		}
	}
	return result, err
}

type alsoError struct {
	error
	also error
}

func (e alsoError) Unwrap() []error { return []error{e.error, e.also} }
