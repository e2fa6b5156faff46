package fores

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/gamepak/gamepak/internal/format"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/format/zipfile"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/source"
)

// EmbeddedName stands, among the names of a set, for the pack that is compiled into the program.
const EmbeddedName = "Embedded"

// mountEmbedded mounts a fores base or a ZIP file. FOnline's packager embeds a
// ZIP file after its length, which ZIP readers pass over.
func mountEmbedded(b []byte, limits format.Limits) (*mounted, error) {
	p := pack.Part{Name: "the Embedded pack", Source: source.Bytes(b)}
	if pack.FormatStarting(b) == nil {
		contents, err := unzip(b, limits.OrDefaults())
		if !errors.Is(err, zipfile.ErrNotZip) {
			contents.Parts[0].Name = p.Name
			return &mounted{Contents: contents}, p.WrapErr(err)
		}
	}
	return mountBase(p, limits, readCatalogs)
}

// unzip decodes a whole ZIP file into memory, as stored entries of a fores pack.
func unzip(b []byte, limits format.Limits) (*pack.Contents, error) {
	c := &pack.Contents{Rules: foresfmt.Format, Limits: limits, Parts: make([]pack.Part, 1)}
	zip, err := zipfile.Read(bytes.NewReader(b), int64(len(b)), limits)
	if err != nil {
		return c, err
	}
	var payloads []byte
	for name := range zip.Paths() {
		content, err := fs.ReadFile(zip, name)
		if err != nil {
			return c, err
		}
		offset, size := int64(len(payloads)), int64(len(content))
		if offset+size > limits.ReadSize {
			return c, packerr.Limit("its files come to more than the %d bytes that are read in one piece", limits.ReadSize)
		}
		payloads = append(payloads, content...)
		c.Entries = append(c.Entries,
			format.Entry{Path: name, Offset: offset, Stored: size, Size: size, Sum: c.Rules.Checksum.Of(content)})
	}
	c.Parts[0].Source = source.Bytes(payloads)
	return c, nil
}
