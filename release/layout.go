package release

import (
	"context"
	"crypto/sha256"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/dist/chunk"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/parallel"
)

// A chunkJob is a chunk to be made of ranges of files.
type chunkJob struct {
	ranges []fileRange
	size   int64
	chunk  manifest.Chunk // the result
}

type fileRange struct {
	file         *file
	offset, size int64
}

func (j *chunkJob) add(r fileRange) { j.ranges, j.size = append(j.ranges, r), j.size+r.size }

// read puts the chunk's content in b, which has its size.
func (j *chunkJob) read(ctx context.Context, s *Store, b []byte) error {
	reader := fileReader{store: s}
	defer reader.close()
	for _, r := range j.ranges {
		if err := reader.readRange(ctx, r.file, b[:r.size], r.offset); err != nil {
			return err
		}
		b = b[r.size:]
	}
	return nil
}

// sharesChunks reports whether f is a plain file too small for chunks of its own.
func (f *file) sharesChunks() bool { return !f.Kind.IsPack() && !chunk.Plain.IsLarge(f.Size) }

// layOut makes the chunks of a component's files. In its stream the small plain
// files come first, and then each of the others.
func (d *draft) layOut(ctx context.Context, files []*file) (*manifest.Layout, error) {
	layout := &manifest.Layout{Stream: new(manifest.Stream), Locations: make([]manifest.Location, len(files))}
	large := slices.DeleteFunc(slices.Clone(files), (*file).sharesChunks)
	if err := d.cutFiles(ctx, large); err != nil {
		return nil, err
	}
	shared, offsets := groupSmallFiles(files)
	if err := d.makeChunks(ctx, shared); err != nil {
		return nil, err
	}
	for _, job := range shared {
		layout.Stream.Append(job.chunk)
	}
	for i, f := range files {
		at := &layout.Locations[i]
		*at = manifest.Location{Stream: layout.Stream, Offset: offsets[f.ID], Size: f.Size}
		if !f.sharesChunks() {
			at.Offset, at.Index = layout.Stream.Size(), f.chunks.Index
			for _, c := range f.chunks.Stream.Chunks {
				layout.Stream.Append(c)
			}
		}
	}
	return layout, nil
}

// groupSmallFiles returns the chunks that hold each small content once, and where in them each lies.
func groupSmallFiles(files []*file) (jobs []*chunkJob, offsets map[manifest.Sum]int64) {
	offsets = map[manifest.Sum]int64{}
	var end int64
	// Code differs between platforms and changes with every build, so it shares no chunk with data.
	for _, code := range []bool{false, true} {
		grouper := chunk.Grouper{Sizes: chunk.Plain}
		var distinct []*file
		for _, f := range files {
			if _, seen := offsets[f.ID]; !seen && f.sharesChunks() && f.Size > 0 && f.isCode() == code {
				offsets[f.ID], end, distinct = end, end+f.Size, append(distinct, f)
				grouper.Add(path.Base(f.Path), f.Size) // another platform may have it in another folder
			}
		}
		for _, size := range grouper.Finish() {
			job := new(chunkJob)
			for ; job.size < size; distinct = distinct[1:] {
				job.add(fileRange{distinct[0], 0, distinct[0].Size})
			}
			jobs = append(jobs, job)
		}
	}
	return jobs, offsets
}

func (f *file) isCode() bool {
	return f.Kind == manifest.Executable ||
		slices.Contains([]string{".exe", ".dll", ".so", ".dylib"}, strings.ToLower(path.Ext(f.Path)))
}

// cutFiles sets the chunks of packs and large files.
func (d *draft) cutFiles(ctx context.Context, files []*file) error {
	jobs := make([][]*chunkJob, len(files))
	err := eachIndex(ctx, len(files), func(ctx context.Context, i int) (err error) {
		jobs[i], err = d.cutFile(ctx, files[i])
		return err
	})
	if err != nil {
		return err
	}
	if err := d.makeChunks(ctx, slices.Concat(jobs...)); err != nil {
		return err
	}
	for i, f := range files {
		for _, job := range jobs[i] {
			f.chunks.Stream.Append(job.chunk)
		}
	}
	return nil
}

// cutFile sets f.chunks, and returns the chunks that have yet to be made and added to it.
func (d *draft) cutFile(ctx context.Context, f *file) (jobs []*chunkJob, err error) {
	if f.stored != nil && !f.stored.isFormat1() {
		at, err := f.location(ctx)
		if err != nil {
			return nil, err
		}
		if own, ok := at.OwnChunks(); ok {
			f.chunks = &own
			return nil, nil
		}
	}
	reader := fileReader{store: d.store}
	defer reader.close()
	bytes, err := reader.open(ctx, f)
	if err != nil {
		return nil, err
	}
	own := manifest.Location{Stream: new(manifest.Stream), Size: f.Size}
	var sizes []int64
	if !f.Kind.IsPack() {
		sizes, err = chunk.Plain.Split(ctx, bytes)
	} else if f.index, err = f.readIndex(ctx); err == nil {
		f.Stored = f.index.Stored() // format 1 may not say
		if own.Index, err = d.objects.add(f.index.Encode()); err == nil {
			sizes, err = chunk.Pack(ctx, f.index, bytes)
		}
	}
	var offset int64
	for _, size := range sizes {
		job := new(chunkJob)
		job.add(fileRange{f, offset, size})
		jobs, offset = append(jobs, job), offset+size
	}
	f.chunks = &own
	return jobs, err
}

func (d *draft) makeChunks(ctx context.Context, jobs []*chunkJob) error {
	var total int64
	for _, job := range jobs {
		total += job.size
	}
	if total == 0 {
		return nil
	}
	done := pack.Counter(d.options.Progress, pack.StageHash, total)
	return parallel.Each(ctx, jobs, func(ctx context.Context, job *chunkJob) (err error) {
		defer done(job.size)
		job.chunk, err = d.makeChunk(ctx, job)
		return err
	})
}

var chunkEncoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(4<<20)) // the options are valid
	return e
})

// makeChunk keeps no copy of a chunk that is stored as it is. That is read again for the upload.
func (d *draft) makeChunk(ctx context.Context, job *chunkJob) (manifest.Chunk, error) {
	first := job.ranges[0].file
	if c, ok := d.knownChunks[groupKey(job.ranges)]; ok && first.sharesChunks() && d.objects.areIntact(c.Object) {
		return c, nil
	}
	memory := buffer.Get(int(job.size))
	defer memory.Release()
	if err := job.read(ctx, d.store, memory.Bytes); err != nil {
		return manifest.Chunk{}, err
	}
	content := manifest.RefOf(memory.Bytes)
	if !first.Kind.IsPack() {
		if c, ok := d.knownChunks[content.Sum]; ok && d.objects.areIntact(c.Object) {
			return c, nil
		}
		spare := buffer.Get(chunkEncoder().MaxEncodedSize(int(job.size)))
		defer spare.Release()
		// Saving less is not worth a player's time to decode.
		if frame := chunkEncoder().EncodeAll(memory.Bytes, spare.Bytes[:0]); int64(len(frame)) < job.size-job.size/64 {
			object, err := d.objects.add(frame)
			return manifest.NewChunk(object.Ref, content), err
		}
	}
	c := manifest.NewChunk(content, content)
	d.objects.offer(c.Object, func(ctx context.Context) ([]byte, error) {
		b := make([]byte, job.size)
		return b, job.read(ctx, d.store, b)
	})
	return c, nil
}

// groupKey identifies a chunk of whole small files without reading them.
func groupKey(ranges []fileRange) manifest.Sum {
	h := sha256.New()
	h.Write([]byte("small files"))
	for _, r := range ranges {
		h.Write(r.file.ID[:])
	}
	return manifest.Sum(h.Sum(nil))
}

// learnChunks notes the chunks of plain files that the store has for trees, so
// that they are not compressed again.
func (d *draft) learnChunks(ctx context.Context, trees []*tree) error {
	groups, ends := map[*manifest.Chunk][]fileRange{}, map[*manifest.Chunk]int64{}
	for _, t := range trees {
		for _, f := range t.files {
			if f.stored == nil || f.Kind.IsPack() || f.Size == 0 {
				continue
			}
			at, err := f.location(ctx)
			if isLost(err) {
				continue
			} else if err != nil {
				return err
			}
			for _, p := range at.Parts(0, f.Size) {
				d.knownChunks[p.Chunk.Content.Sum] = *p.Chunk
				if p.Size == f.Size && p.Offset == ends[p.Chunk] {
					groups[p.Chunk], ends[p.Chunk] = append(groups[p.Chunk], fileRange{f, 0, f.Size}), p.Offset+p.Size
				}
			}
		}
	}
	for c, ranges := range groups {
		if ends[c] == c.Content.Size {
			d.knownChunks[groupKey(ranges)] = *c
		}
	}
	return nil
}

// eachIndex calls work for 0 to n-1, on all cores.
func eachIndex(ctx context.Context, n int, work func(context.Context, int) error) error {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return parallel.Each(ctx, indexes, work)
}
