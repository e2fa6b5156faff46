package pack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/appended"
	"github.com/gamepak/gamepak/internal/format/zipfile"
	"github.com/gamepak/gamepak/internal/packerr"
)

// Contents is what an [Archive] is made of.
type Contents struct {
	Rules  *format.Format
	Limits format.Limits
	// Parts holds the payloads, and Entry.Source is a position in it. A patch
	// comes right after its base, and a pack of a set after those that it overrides.
	Parts     []Part
	Entries   []format.Entry // in the order of the index, and checked against their parts
	Host      *Host
	Composite Composite // nil for a pack that is one file

	zip *zipfile.Directory // nil unless it is a ZIP file
}

// A Composite knows how an archive was put together from several files.
type Composite interface {
	// Describe corrects and completes what the first part's header says of the whole.
	Describe(*Info)
	// Patches returns the patch files that were found, whether they apply or not.
	Patches() []*Patch
}

// Archive returns the archive that serves c, and now owns its parts.
func (c *Contents) Archive() *Archive {
	a := &Archive{
		rules: c.Rules, limits: c.Limits, parts: c.Parts, host: c.Host, composite: c.Composite,
		index: newIndex(c.Entries, c.Rules.RawKeys),
	}
	if c.zip != nil {
		a.skipped = c.zip.Skipped
		if c.zip.Outside != "" {
			a.index.unserved = errOutsideRoot(c.zip.Outside)
		}
	}
	a.storedSize = sync.OnceValue(func() int64 { return sumOver(DistinctPayloads(a), Record.storedSize) })
	return a
}

// Close closes the parts of contents that will not become an archive.
func (c *Contents) Close() {
	for _, p := range c.Parts {
		_ = p.Close() // only read from
	}
}

// Open opens the pack that p is, or that is appended to p. It closes p if it fails.
func Open(p Part, limits format.Limits) (*Archive, error) {
	c, err := ReadContents(p, limits)
	if err != nil {
		return nil, err
	}
	return c.Archive(), nil
}

// ReadContents is [ReadHeader], and also reads the entries.
func ReadContents(p Part, limits format.Limits) (*Contents, error) {
	c, err := ReadHeader(p, limits)
	if err != nil {
		return nil, err
	}
	if err := c.readEntries(); err != nil {
		c.Close()
		return nil, p.WrapErr(err)
	}
	return c, nil
}

// ReadHeader returns the contents, less the entries, of the pack that p is or
// that is appended to p. It closes p if it fails.
func ReadHeader(p Part, limits format.Limits) (*Contents, error) {
	c := &Contents{Parts: []Part{p}, Limits: limits.OrDefaults()}
	if err := c.readHeader(); err != nil {
		c.Close()
		return nil, p.WrapErr(err)
	}
	return c, nil
}

func (c *Contents) readHeader() error {
	p := &c.Parts[0]
	start, err := p.Start()
	if err != nil {
		return err
	}
	// The start decides, since a pack's last bytes may happen to look like a footer.
	if c.Rules = FormatStarting(start); c.Rules == nil {
		if why := explainCompanion(start); why != "" {
			return fmt.Errorf("%w: %s", packerr.ErrNotPack, why)
		}
		layout, err := p.FindAppended()
		if errors.Is(err, appended.ErrNone) {
			return c.readZipOrExplain(start)
		} else if err != nil {
			return err
		}
		p.Source = p.Slice(layout.Program, layout.Pack)
		c.Host = &Host{Size: layout.Program, FontSize: layout.Font, Signed: layout.Signed}
		return c.readHeader()
	}
	if len(start) < c.Rules.HeaderSize {
		return packerr.Damaged("it is cut short inside its header")
	}
	p.Header, err = c.Rules.ParseHeader(start[:c.Rules.HeaderSize], p.Size())
	return err
}

// explainNoPack returns the error for a file that neither is a pack nor has one appended.
func explainNoPack(name string, start []byte) error {
	const magicAndVersion = 8
	_, notNamed := FormatFor(name)
	_, notBackup := FormatFor(strings.TrimSuffix(name, filepath.Ext(name)))
	switch isBlank := len(bytes.Trim(start[:min(len(start), magicAndVersion)], "\x00")) == 0; {
	case isBlank && (notNamed == nil || notBackup == nil):
		return packerr.Damaged("its header is empty or zeroed, as after a power loss or an unfinished download")
	case appended.IsProgram(start):
		return fmt.Errorf("%w: it is a program with no pack at its end; strip and UPX remove one, so append after them",
			packerr.ErrNotPack)
	}
	return fmt.Errorf("%w: it does not start like any format (%s) or a ZIP file, and no pack is appended to it",
		packerr.ErrNotPack, formatNames())
}

func (c *Contents) readEntries() error {
	if c.zip != nil {
		return nil // they came with the header
	}
	p := &c.Parts[0]
	extent := &p.Header.Index
	begin, end := int64(c.Rules.HeaderSize), extent.Offset
	if end >= begin && extent.Stored > p.Size()-end {
		return packerr.Damaged("it is cut short: its index lies past its %d bytes", p.Size())
	}
	if err := c.Rules.CheckEntry(extent, begin, p.Size()); err != nil {
		return fmt.Errorf("index: %w", err)
	}
	decoded, err := c.Rules.ReadIndex(p.Source, extent, c.Limits, func(r *bufio.Reader) error {
		return c.Rules.ScreenIndex(r, p.Header, c.Limits)
	})
	if err != nil {
		return err
	}
	if c.Entries, err = c.Rules.ParseIndex(decoded, p.Header, c.Limits); err != nil {
		return err
	}
	for i := range c.Entries {
		e := &c.Entries[i]
		if e.Source != 0 {
			return packerr.Damaged("%q has source %d in a base pack", e.Path, e.Source)
		}
		if err := c.Rules.CheckEntry(e, begin, end); err != nil {
			return fmt.Errorf("%q: %w", e.Path, err)
		}
	}
	return nil
}
