package update

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// state is what a folder remembers between runs.
type state struct {
	Product string `json:"product"`
	// Channel is the one that the folder follows.
	Channel string `json:"channel,omitempty"`
	// Seen is each channel's highest sequence number.
	Seen map[string]int64 `json:"seen"`
	// Owned names the packs that updates have installed, and so may remove.
	Owned []string `json:"owned"`
	// Installed is the last release that was finished, and Pending one whose
	// packs have begun to go in.
	Installed *manifest.Manifest `json:"installed,omitempty"`
	Pending   *manifest.Manifest `json:"pending,omitempty"`

	saved []byte // what the file holds
}

// loadState returns the writable folder's state, together with what an installer
// has shipped in the read-only one.
func (f folder) loadState() (*state, error) {
	own, err := f.readState(f.dir)
	if err != nil || f.baseDir == "" {
		return own, err
	}
	shipped, err := f.readState(f.baseDir)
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
func (f folder) readState(dir string) (*state, error) {
	b, err := disk.ReadFile(f.disk, filepath.Join(dir, recordsDir, "state.json"))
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
	return s.Seen != nil && (s.Channel == "" || manifest.CheckChannel(s.Channel) == nil) &&
		!slices.ContainsFunc(s.Owned, func(name string) bool { return manifest.CheckPackName(name) != nil }) &&
		!slices.ContainsFunc(s.releases(), func(m *manifest.Manifest) bool { return m.Validate() != nil })
}

// releases are those that the folder may hold, the likelier first.
func (s *state) releases() []*manifest.Manifest {
	return slices.DeleteFunc([]*manifest.Manifest{s.Pending, s.Installed},
		func(m *manifest.Manifest) bool { return m == nil })
}

// accept records the release in the state. It fails if the release is of another
// product than the folder or o asks for, or older than one that was seen before.
func (s *state) accept(m *manifest.Manifest, dir string, o Options) error {
	for _, want := range []string{o.Product, s.Product} {
		if want != "" && want != m.Product {
			return fmt.Errorf("%s holds or wants product %q, but the release is of %q; "+
				"check the URL: %w for this product", dir, want, m.Product, ErrUntrusted)
		}
	}
	if seen := s.Seen[m.Channel]; m.Sequence < seen {
		return fmt.Errorf("%w: %s %d after %d; a cache may be stale, so try again later",
			ErrOutdated, m.Channel, m.Sequence, seen)
	}
	if o.Channel == "" && s.Channel != "" && s.Channel != m.Channel {
		return fmt.Errorf("%s: %w; its channel has just been changed, so try again", dir, ErrBusy)
	}
	if s.Product == "" {
		s.Product, s.Seen = m.Product, map[string]int64{}
	}
	s.Channel, s.Seen[m.Channel] = m.Channel, m.Sequence
	return nil
}

// installed returns a pack of the last finished release, or the zero Pack.
func (s *state) installed(name string) (p manifest.Pack) {
	if s.Installed != nil {
		p, _ = s.Installed.Pack(name)
	}
	return p
}

// hasApplied reports whether a local pack with p's content was installed from
// p's record, or compared with it.
func (s *state) hasApplied(p manifest.Pack) bool {
	old := s.installed(p.Name)
	return old == p || old.ID != p.ID && s.Pending != nil && slices.Contains(s.Pending.Packs, p)
}

func (f folder) saveState(s *state) error {
	b, err := json.Marshal(s)
	if err != nil || bytes.Equal(b, s.saved) {
		return err
	}
	if err := f.writeRecord(f.recordPath("state.json"), b); err != nil {
		return err
	}
	s.saved = b
	return nil
}
