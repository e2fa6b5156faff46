package update

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// state is what a folder remembers between runs.
type state struct {
	Product string `json:"product"`
	// Channel is the one that the folder follows.
	Channel string `json:"channel,omitempty"`
	// Seen is each channel's highest sequence number.
	Seen map[string]int64 `json:"seen"`
	// Owned are the packs that releases have put here, and so may take away.
	Owned []string `json:"owned"`
	// Installed is the last release that was finished, and Pending one whose
	// packs have begun to go in.
	Installed *manifest.Manifest `json:"installed,omitempty"`
	Pending   *manifest.Manifest `json:"pending,omitempty"`

	saved []byte
}

// loadState returns the writable folder's state, together with what an installer
// has shipped in the read-only one.
func (f *folder) loadState() (*state, error) {
	own, err := f.readState(f.dir)
	if err != nil || f.BaseDir == "" {
		return own, err
	}
	shipped, err := f.readState(f.BaseDir)
	switch {
	case err != nil:
		return own, nil //nolint:nilerr // it is optional, and the folder may lie within an archive
	case own.Product == "":
		shipped.saved = nil
		return shipped, nil
	case own.Product == shipped.Product:
		for channel, sequence := range shipped.Seen {
			own.Seen[channel] = max(own.Seen[channel], sequence)
		}
	}
	return own, nil
}

// readState treats a damaged file as none: every pack is then simply unknown.
func (f *folder) readState(dir string) (*state, error) {
	b, err := disk.ReadFile(f.Disk, filepath.Join(dir, ".gamepak", "state.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := &state{saved: b}
	if json.Unmarshal(b, s) != nil || !s.valid() {
		return new(state), nil
	}
	if known := s.releases(); s.Channel == "" && len(known) > 0 {
		s.Channel = known[0].Channel
	}
	return s, nil
}

func (s *state) valid() bool {
	return s.Seen != nil &&
		!slices.ContainsFunc(s.Owned, func(name string) bool { return manifest.CheckPackName(name) != nil }) &&
		!slices.ContainsFunc(s.releases(), func(m *manifest.Manifest) bool { return m.Validate() != nil })
}

// releases are those that the folder may hold, the likelier first.
func (s *state) releases() []*manifest.Manifest {
	return slices.DeleteFunc([]*manifest.Manifest{s.Pending, s.Installed}, func(m *manifest.Manifest) bool { return m == nil })
}

// installed returns a pack of the last finished release, or the zero Pack.
func (s *state) installed(name string) (p manifest.Pack) {
	if s.Installed != nil {
		p, _ = s.Installed.Pack(name)
	}
	return p
}

// hasChecked reports whether a local pack with p's content was installed from
// p's record, or compared with it.
func (s *state) hasChecked(p manifest.Pack) bool {
	old := s.installed(p.Name)
	return old == p || old.ID != p.ID && s.Pending != nil && slices.Contains(s.Pending.Packs, p)
}

func (f *folder) saveState(s *state) error {
	b, err := json.Marshal(s)
	if err != nil || bytes.Equal(b, s.saved) {
		return err
	}
	if err := f.writeOwn(f.ownPath("state.json"), b); err != nil {
		return err
	}
	s.saved = b
	return nil
}

// ErrIncomplete means that a folder does not hold exactly the packs of one
// release. [Run] mends that.
var ErrIncomplete = errors.New("the folder does not hold one complete release")

// Installed returns the release that dir holds, or fails with [ErrIncomplete].
// It uses no network and writes nothing. It reads a pack only if that has changed
// since it was verified, or o.Repair is set. Of the other options it uses BaseDir,
// Progress, Disk and Limits.
func Installed(ctx context.Context, dir string, o Options) (Release, error) {
	f := newFolder(dir, o)
	s, err := f.loadState()
	if err != nil {
		return Release{}, err
	}
	locals := map[string]*local{}
	for _, name := range s.Owned {
		if locals[name], err = f.inspect(ctx, name); err != nil {
			return Release{}, err
		}
		locals[name].close()
	}
	fault := "it has never been updated"
	for _, m := range s.releases() {
		if fault = f.compare(m, locals); fault == "" {
			return describe(m), nil
		}
	}
	return Release{}, fmt.Errorf("%s: %w: %s", dir, ErrIncomplete, fault)
}

// compare says what keeps the packs from being release m, or returns "".
func (f *folder) compare(m *manifest.Manifest, locals map[string]*local) string {
	for _, p := range m.Packs {
		if l := locals[p.Name]; l == nil || !l.is(p.ID) {
			return fmt.Sprintf("%s is not that of release %d", p.Name, m.Sequence)
		}
	}
	for name := range locals {
		if _, wanted := m.Pack(name); !wanted && f.size(filepath.Join(f.dir, name)) >= 0 {
			return fmt.Sprintf("%s is no part of release %d", name, m.Sequence)
		}
	}
	return ""
}
