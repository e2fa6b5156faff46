package pack

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/tree/listing"
)

// A loadFile is one file of a [Selection]. Either record or other is set.
type loadFile struct {
	index   int
	size    int64
	record  Record
	other   *unpackedFile
	content []byte
}

// An unpackedFile lies in a file system that is no [Archive].
type unpackedFile struct {
	fsys fs.FS
	name string
}

func (f *loadFile) sharesPayload(with *loadFile) bool {
	return f.other == nil && f.record.archive == with.record.archive && comparePayloads(f.record, with.record) == 0
}

func (f *loadFile) readCost() int64 {
	if f.other != nil {
		return f.size
	}
	return f.record.readCost()
}

// part returns the file that holds the payload, or nil for an unpacked file.
func (f *loadFile) part() *Part {
	if f.other != nil {
		return nil
	}
	return f.record.part()
}

// gapAfter returns how many bytes lie between the payload of previous and that of f.
func (f *loadFile) gapAfter(previous *loadFile) int64 {
	return max(0, f.record.Offset-previous.record.Offset-previous.record.Stored)
}

// findAll looks up every file. Of several errors it returns that of the first file.
func (s Selection) findAll(ctx context.Context, workers int) ([]loadFile, error) {
	const chunk = 512
	files := buffer.Make[loadFile](s.Len)
	errs := make([]error, (s.Len+chunk-1)/chunk)
	err := parallel.EachOn(ctx, workers, len(errs), func(_ context.Context, c int) error {
		for i := c * chunk; i < min((c+1)*chunk, s.Len) && errs[c] == nil; i++ {
			if files[i], errs[c] = s.find(i); errs[c] != nil {
				errs[c] = s.WrapErr(i, errs[c])
			}
		}
		return nil
	})
	return files, cmp.Or(err, cmp.Or(errs...))
}

func (s Selection) find(i int) (loadFile, error) {
	fsys, name, err := s.Locate(i)
	if err != nil {
		return loadFile{}, err
	}
	if a, ok := fsys.(*Archive); ok {
		r, err := a.findWhole(name)
		if err != nil {
			return loadFile{}, err
		}
		return loadFile{index: i, size: r.Size, record: r}, nil
	}
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return loadFile{}, err
	}
	if info.IsDir() {
		return loadFile{}, listing.ErrIsFolder
	}
	return loadFile{index: i, size: max(info.Size(), 0), other: &unpackedFile{fsys, name}}, nil
}

// A loadBatch is the files that one worker reads in a row: some of one part, in
// the order of their payloads, or else some unpacked ones. In a remote part it is one request.
type loadBatch struct {
	files    []loadFile
	size     int64 // of their content
	reserved int64 // of the loader's budget
}

func (b *loadBatch) isRemote() bool {
	part := b.files[0].part()
	return part != nil && part.IsRemote()
}

// extent returns the range of the part that covers all payloads of a remote batch. For any other it is empty.
func (b *loadBatch) extent() (start, length int64) {
	if !b.isRemote() {
		return 0, 0
	}
	start = b.files[0].record.Offset
	for i := range b.files {
		r := b.files[i].record
		length = max(length, r.Offset+r.Stored-start)
	}
	return start, length
}

// readAhead asks the disk for the payloads of b, merging those that are close.
func (b *loadBatch) readAhead() {
	const maxGap = 16 << 10
	part := b.files[0].part()
	if part == nil {
		return
	}
	start := b.files[0].record.Offset
	for i := range b.files {
		if i+1 < len(b.files) && b.files[i+1].gapAfter(&b.files[i]) <= maxGap {
			continue
		}
		r := b.files[i].record
		part.ReadAhead(start, r.Offset+r.Stored-start)
		if i+1 < len(b.files) {
			start = b.files[i+1].record.Offset
		}
	}
}

// planBatches cuts files into batches that are small beside memory, and returns the size of all
// content. Batches are in the order of the disk, but the largest files come first, so that none
// of them is left for one core at the end.
func planBatches(files []loadFile, memory int64) (batches []*loadBatch, total int64) {
	const (
		localBytes  = 1 << 20
		remoteBytes = codec.MaxUnblocked // no more, so that a file in blocks is always a batch of its own
		fileCost    = 2 << 10            // what starting on a file costs, in bytes read
	)
	for _, group := range groupByPart(files) {
		limit, maxGap := min(localBytes, memory/8), int64(0)
		part := group[0].part()
		isRemote := part != nil && part.IsRemote()
		if isRemote {
			limit, maxGap = min(remoteBytes, memory/8), mergeableGap(group)
		}
		var b *loadBatch
		var cost int64
		for i := range group {
			f, gap := &group[i], int64(0)
			if isRemote && i > 0 {
				gap = f.gapAfter(&group[i-1])
			}
			added := min(f.readCost(), limit) + gap + fileCost
			if b == nil || gap > maxGap || cost+added > limit {
				b, cost = &loadBatch{files: group[i:i]}, 0
				batches = append(batches, b)
			}
			b.files, b.size, cost = b.files[:len(b.files)+1], b.size+f.size, cost+added
			total = listing.AddSizes(total, f.size)
		}
	}
	slices.SortStableFunc(batches, func(a, b *loadBatch) int {
		return cmp.Compare(max(b.size, remoteBytes), max(a.size, remoteBytes))
	})
	return batches, total
}

// groupByPart returns the files of each part, in the order of their payloads. The unpacked ones are one more group.
func groupByPart(files []loadFile) (groups [][]loadFile) {
	if len(files) == 0 {
		return nil
	}
	groups = [][]loadFile{files}
	if first := files[0].part(); slices.ContainsFunc(files, func(f loadFile) bool { return f.part() != first }) {
		groups = nil
		position := map[*Part]int{}
		for i := range files {
			at, known := position[files[i].part()]
			if !known {
				at, groups = len(groups), append(groups, nil)
				position[files[i].part()] = at
			}
			groups[at] = append(groups[at], files[i])
		}
	}
	for _, group := range groups {
		if group[0].other == nil {
			slices.SortFunc(group, func(a, b loadFile) int { return cmp.Compare(a.record.Offset, b.record.Offset) })
		}
	}
	return groups
}

// mergeableGap returns the widest gap between two payloads that is fetched to save a request.
// The narrowest gaps are taken, until they come to an eighth of the payloads.
func mergeableGap(files []loadFile) (widest int64) {
	const (
		headerBytes = 512       // a request costs this much anyway
		maxGap      = 256 << 10 // a request is quicker than this much more
	)
	gaps, allowance := make([]int64, 0, len(files)), files[0].record.Stored/8
	for i := 1; i < len(files); i++ {
		if !files[i].sharesPayload(&files[i-1]) {
			gaps, allowance = append(gaps, files[i].gapAfter(&files[i-1])), allowance+files[i].record.Stored/8
		}
	}
	slices.Sort(gaps)
	for _, gap := range gaps {
		if allowance -= max(0, gap-headerBytes); allowance < 0 || gap > maxGap {
			return min(gap-1, maxGap)
		}
	}
	return maxGap
}
