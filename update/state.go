package update

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/consistent"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// state is what a folder remembers between runs. An installer may ship it.
type state struct {
	Product string `json:"product"`
	// Channel, Platform and Groups are what the player has asked for.
	Channel  string   `json:"channel,omitempty"`
	Platform string   `json:"platform,omitempty"`
	Groups   []string `json:"groups,omitempty"`
	// Seen is each channel's highest sequence number.
	Seen      map[string]int64    `json:"seen"`
	Handovers []manifest.Handover `json:"handovers,omitempty"`

	// Installed is the manifest of the release that the folder holds. Tree is the
	// platform of its files, and Catalogs lists those of each installed component.
	Installed json.RawMessage `json:"installed,omitempty"`
	Tree      string          `json:"tree,omitempty"`
	Catalogs  []savedCatalog  `json:"catalogs,omitempty"`
	// Pending is a release that a version of gamepak without a journal had begun to install.
	Pending json.RawMessage `json:"pending,omitempty"`

	installed, pending *selection // each may be nil
	saved              []byte     // what the file holds
}

type savedCatalog struct {
	manifest.Ref
	Files []byte `json:"files"`
}

// A selection is the part of a release that one folder gets.
type selection struct {
	manifest *manifest.Manifest
	tree     *manifest.Tree
	catalogs map[manifest.Ref]manifest.Catalog // of the chosen components
	files    manifest.Catalog                  // all of those together
}

func (s *selection) describe() Release {
	m := s.manifest
	r := Release{
		Product: m.Product, Channel: m.Channel, Sequence: m.Sequence, Label: m.Label, Time: m.Time, Notes: m.Notes,
		Platform: s.tree.Platform, Launch: s.tree.Launch, Files: len(s.files), Packs: []string{},
	}
	for _, c := range s.tree.Components {
		if _, chosen := s.catalogs[c.Catalog.Ref]; c.Group != "" {
			r.Groups = append(r.Groups, Group{c.Group, c.Size, chosen})
		}
	}
	for _, f := range s.files {
		if f.Kind.IsPack() {
			r.Packs = append(r.Packs, f.Path)
		}
	}
	return r
}

// loadState returns the writable folder's state, together with what an installer
// has shipped in the read-only one.
func loadState(f local.Folder) (*state, error) {
	own, err := readState(f, consistent.State)
	if err != nil || f.BaseDir == "" {
		return own, err
	}
	f.Dir = f.BaseDir
	shipped, err := readState(f, consistent.State)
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

// readState treats a damaged file as none: every file is then simply unknown.
func readState(f local.Folder, path string) (*state, error) {
	b, err := disk.ReadFile(f.Disk, f.Path(path))
	if err != nil && !local.IsAbsent(err) {
		return nil, err
	}
	if s := parseState(b); s != nil {
		return s, nil
	}
	return &state{Seen: map[string]int64{}}, nil
}

// parseState returns nil if b is damaged.
func parseState(b []byte) *state {
	s := &state{saved: b}
	if json.Unmarshal(b, s) != nil || s.Seen == nil || s.Channel != "" && manifest.CheckChannel(s.Channel) != nil {
		return nil
	}
	s.installed, s.pending = parseSelection(s.Installed, s.Tree, s.Catalogs), parseSelection(s.Pending, "", nil)
	if (s.installed == nil) != (s.Installed == nil) || (s.pending == nil) != (s.Pending == nil) {
		return nil
	}
	if known := s.selections(); s.Channel == "" && len(known) > 0 {
		s.Channel = known[0].manifest.Channel
	}
	return s
}

// parseSelection returns nil if anything is missing or damaged.
func parseSelection(body []byte, platform string, saved []savedCatalog) *selection {
	m, err := manifest.Parse(body)
	if err != nil {
		return nil
	}
	tree, found := m.Tree(platform)
	if !found {
		return nil
	}
	s := &selection{manifest: m, tree: tree, catalogs: map[manifest.Ref]manifest.Catalog{}}
	var parts []manifest.Catalog
	for _, c := range tree.Components {
		files := c.Outline()
		if i := slices.IndexFunc(saved, func(s savedCatalog) bool { return s.Ref == c.Catalog.Ref }); i >= 0 {
			whole, err := manifest.ParseCatalog(saved[i].Files)
			// In format 1 a catalog has no hash, but the manifest says what it must hold.
			isOutlined := files != nil && slices.EqualFunc(whole, files,
				func(a, b manifest.File) bool { return a.Path == b.Path && a.ID == b.ID })
			if err != nil || !isOutlined && manifest.RefOf(saved[i].Files) != c.Catalog.Ref {
				return nil
			}
			files, s.catalogs[c.Catalog.Ref] = whole, whole
		} else if files == nil && c.Group == "" {
			return nil
		}
		parts = append(parts, files)
	}
	s.files = manifest.Merge(parts)
	return s
}

// selections are the releases that the folder may hold, the likelier first.
func (s *state) selections() []*selection {
	return slices.DeleteFunc([]*selection{s.pending, s.installed}, func(s *selection) bool { return s == nil })
}

// with returns the state of the folder once it holds a release.
func (s state) with(release *selection) *state {
	s.installed, s.pending, s.Pending, s.Catalogs = release, nil, nil, nil
	s.Installed, s.Tree = release.manifest.Body(), release.tree.Platform
	for _, c := range release.tree.Components {
		if files, chosen := release.catalogs[c.Catalog.Ref]; chosen {
			s.Catalogs = append(s.Catalogs, savedCatalog{c.Catalog.Ref, files.Encode()})
		}
	}
	return &s
}

// save writes the state unless the file has it already.
func (s *state) save(f local.Folder) error {
	b, err := json.Marshal(s)
	if err != nil || bytes.Equal(b, s.saved) {
		return err
	}
	if err := disk.MkdirAll(f.Disk, f.Path(consistent.Records)); err != nil {
		return err
	}
	if err := disk.WriteFile(f.Disk, f.Path(consistent.State), b, 0o666); err != nil {
		return err
	}
	s.saved = b
	return nil
}

// admits fails if a release is of another product than the folder or o asks for, or older than one that was seen.
func (s *state) admits(m *manifest.Manifest, dir string, o Options) error {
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
	return nil
}
