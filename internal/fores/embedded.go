package fores

import (
	"github.com/gamepak/gamepak/internal/format"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/format/zipfile"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/source"
)

// EmbeddedName is the name, in a pack set, of the pack that is compiled into the program.
const EmbeddedName = "Embedded"

// mountEmbedded mounts a fores base or a ZIP file. FOnline's packager embeds a
// ZIP file after its length, which ZIP readers pass over.
func mountEmbedded(b []byte, limits format.Limits) (*mounted, error) {
	p := pack.Part{Name: "the Embedded pack", Source: source.Bytes(b), MayBeZip: true}
	m, err := mountBase(p, limits, readCatalogs)
	if err != nil || m.Rules != zipfile.Format {
		return m, err
	}
	zip := m.Archive()
	if size := pack.Files(zip).Size(); size > m.Limits.ReadSize {
		return nil, p.WrapErr(
			packerr.Limit("its files come to more than the %d bytes that are read in one piece", m.Limits.ReadSize))
	}
	// A set's ContentHash needs the FNV-1a of every file, so they become stored entries of a fores pack in memory.
	var payloads []byte
	c := &pack.Contents{Rules: foresfmt.Format, Limits: m.Limits}
	for name := range zip.Paths() {
		content, err := zip.ReadFile(name)
		if err != nil {
			return nil, err
		}
		offset, size := int64(len(payloads)), int64(len(content))
		payloads = append(payloads, content...)
		c.Entries = append(c.Entries,
			format.Entry{Path: name, Offset: offset, Stored: size, Size: size, Sum: c.Rules.Checksum.Of(content)})
	}
	c.Parts = []pack.Part{{Name: p.Name, Source: source.Bytes(payloads)}}
	return &mounted{Contents: c}, nil
}
