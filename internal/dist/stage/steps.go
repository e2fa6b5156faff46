package stage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/dist/delta"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/plan"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
)

// A delta reads its sources in any order. Large ones are read where they lie, if
// that is quick, and up to a number that bounds the open files. The rest are spooled.
const (
	maxSpooledSource = codec.MaxUnblocked
	maxOpenSources   = 16
)

// directFiles returns the plain files that a delta makes, by their contents.
func (j *Job) directFiles() map[manifest.Ref]*file {
	direct := map[manifest.Ref]*file{}
	for _, f := range j.files {
		if !f.Kind.IsPack() && len(f.Entries) == 1 && j.plan.Contents[f.Entries[0].Content].Step != nil {
			direct[f.Entries[0].Content] = f
		}
	}
	return direct
}

// decode runs one delta, and writes each content that it makes to its file in direct, or else to the spool.
func (c *contents) decode(step *plan.Step, direct map[manifest.Ref]*file) error {
	var open closers
	defer open.close()
	sources, err := c.openSources(step.Sources, &open)
	if err != nil {
		return err
	}
	output, input := io.Pipe()
	decoded := make(chan struct{})
	go func() {
		defer close(decoded)
		var segment []byte
		input.CloseWithError(delta.Decode(input, step.Segments, func(i int) (_ []byte, err error) {
			segment, err = c.job.chunk(c.job.transfers[step.Fetches[i]], segment)
			return segment, err
		}, sources))
	}()
	defer func() {
		_ = output.Close() // which stops the decoder
		<-decoded
	}()
	user := ""
	if len(step.Fetches) > 0 {
		user = c.job.transfers[step.Fetches[0]].user
	}
	for _, content := range step.Fresh {
		if err := c.take(output, content, direct[content], user); errors.Is(err, manifest.ErrInvalid) {
			return DeltaError{err}
		} else if err != nil {
			return err
		}
	}
	return c.writer.Flush()
}

// take reads and hashes the next content of a delta's output. If to is nil, progress is reported under path.
func (c *contents) take(output io.Reader, content manifest.Ref, to *file, path string) error {
	write := func(w io.Writer) error {
		report := func(n int64) { c.job.options.Report(pack.StageUnpack, path, n) }
		got, err := manifest.MeasureTo(w, fileio.Watch(c.ctx, io.LimitReader(output, content.Size), report))
		if c.measured[content] = got.Sum; err == nil && got.Size != content.Size {
			return fmt.Errorf("%w: a delta makes too little", manifest.ErrInvalid)
		}
		return err
	}
	if to == nil {
		return c.add(content, write)
	}
	path, c.staged[content] = to.Path, to.stagedPath()
	return c.job.folder.Write(to.stagedPath(), to.perm(), write)
}

// openSources returns some contents, end to end. Those that are read where they lie are
// not checked: if one is damaged, what the delta makes will not have its identity.
func (c *contents) openSources(sources []manifest.Ref, open *closers) (*io.SectionReader, error) {
	readers := map[manifest.Ref]io.ReaderAt{}
	var spooled []manifest.Ref
	for _, content := range sources {
		if _, ok := c.spooled[content]; !ok && content.Size > maxSpooledSource && len(readers) < maxOpenSources {
			if r, err := c.openInPlace(content, open); err != nil {
				return nil, err
			} else if r != nil {
				readers[content] = r
				continue
			}
		}
		if readers[content] == nil {
			spooled = append(spooled, content)
		}
	}
	if err := c.gather(spooled); err != nil {
		return nil, err
	}
	var all joined
	for _, content := range sources {
		if r := readers[content]; r != nil {
			all.add(r, 0, content.Size)
		} else {
			all.add(c.spool, c.spooled[content], content.Size)
		}
	}
	return all.section(), nil
}

// openInPlace returns nil unless the content lies in a file in which seeking is quick.
func (c *contents) openInPlace(content manifest.Ref, open *closers) (io.ReaderAt, error) {
	source := c.job.plan.Contents[content]
	file := c.job.area.survey.Files[source.Path]
	if path := c.staged[content]; path != "" || file != nil && !file.Kind.IsPack() {
		f, err := c.job.folder.Disk.Open(c.job.folder.Path(cmp.Or(path, source.Path)))
		if err != nil {
			return nil, err
		}
		*open = append(*open, f)
		return f, nil
	} else if file == nil {
		return nil, nil
	}
	a, err := file.Open()
	if err != nil {
		return nil, err
	}
	record, err := pack.Lookup(a, source.Key)
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	if blocks, err := record.Blocks(); blocks == nil && record.Compressed {
		return nil, errors.Join(err, a.Close())
	}
	*open = append(*open, a)
	f, err := a.OpenFile(source.Key)
	if err != nil {
		return nil, err
	}
	*open = append(*open, f)
	return f, nil
}

// closers are files that were only read.
type closers []io.Closer

func (all *closers) close() {
	for _, c := range slices.Backward(*all) {
		_ = c.Close()
	}
}
