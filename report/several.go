package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/pack"
)

// mixedFormats stands in the totals of packs that differ in format.
const mixedFormats = "mixed"

// A Member is one of the packs of [NewSet].
type Member struct {
	Name    string // the folder in which the page shows its files, such as "music.rpak"
	Pack    *gamepak.Archive
	Against *gamepak.Archive // its older version, or nil
}

// NewSet is [New] for the packs of one game. Each is a folder of the report, and
// duplicates are found across them. If any has an older version, all the files of those
// that have none count as added. o.Against is not used.
func NewSet(ctx context.Context, members []Member, o Options) (*Report, error) {
	set := &Report{Pack: Pack{Name: o.Name}}
	if slices.ContainsFunc(members, func(m Member) bool { return m.Against != nil }) {
		set.Against = &Pack{Name: o.AgainstName}
	}
	numbered := 0 // sets of duplicates
	for i, m := range members {
		if slices.ContainsFunc(members[:i], func(other Member) bool { return other.Name == m.Name }) {
			return nil, fmt.Errorf("two of the packs are called %s", m.Name)
		}
		r, err := New(ctx, m.Pack, Options{Name: m.Name, Against: m.Against, Progress: o.Progress})
		if err != nil {
			return nil, err
		}
		numbered = set.add(r, numbered)
	}
	isRemoved := map[gamepak.ChangeKind]int{gamepak.Removed: 1}
	slices.SortFunc(set.Files, func(a, b File) int {
		return cmp.Or(isRemoved[a.Change]-isRemoved[b.Change], strings.Compare(a.Path, b.Path))
	})
	return set, set.findDuplicatesAcross(ctx, members, numbered, o.Progress)
}

// add puts the files of part in a folder of r. Its sets of duplicates are numbered after those so far.
func (r *Report) add(part *Report, numbered int) (nowNumbered int) {
	r.Packs, nowNumbered = append(r.Packs, part.Pack), numbered
	r.Pack.addTotals(part.Pack)
	if part.Against != nil {
		r.Against.addTotals(*part.Against)
	}
	for _, f := range part.Files {
		if f.Path = part.Pack.Name + "/" + f.Path; f.OldPath != "" {
			f.OldPath = part.Pack.Name + "/" + f.OldPath
		}
		if f.Duplicate > 0 {
			f.Duplicate += numbered
			nowNumbered = max(nowNumbered, f.Duplicate)
		}
		if r.Against != nil && part.Against == nil {
			if f.Change = gamepak.Added; f.Sizes != (Sizes{}) {
				f.Old = &Sizes{}
			}
		}
		r.Files = append(r.Files, f)
	}
	return nowNumbered
}

func (p *Pack) addTotals(part Pack) {
	if p.Format = cmp.Or(p.Format, part.Format); p.Format != part.Format {
		p.Format = mixedFormats
	}
	p.Files += part.Files
	p.Size += part.Size
	p.StoredSize += part.StoredSize
	p.PackSize += part.PackSize
}

// findDuplicatesAcross gives one number to the files that have the same bytes in several packs.
func (r *Report) findDuplicatesAcross(
	ctx context.Context, members []Member, numbered int, progress func(gamepak.Progress),
) error {
	byPath := map[string]*File{}
	for i := range r.Files {
		byPath[r.Files[i].Path] = &r.Files[i]
	}
	var digests []pack.Digest // in the order found, so that the numbers are always the same
	copies := map[pack.Digest][]*File{}
	for i, payloads := range alikeAcross(members, r.Pack.Format != mixedFormats) {
		if err := pack.CheckCopyable(members[i].Pack); err != nil && len(payloads) > 0 {
			return err
		}
		hashed, err := pack.HashPayloads(ctx, payloads, progress)
		for _, p := range hashed {
			err, digests = cmp.Or(err, p.Err), append(digests, p.Digest)
			for _, record := range p.Records {
				if f := byPath[members[i].Name+"/"+record.Path]; f != nil {
					copies[p.Digest] = append(copies[p.Digest], f)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	for _, digest := range digests {
		files := copies[digest]
		isNew := func(f *File) bool { return f.Duplicate == 0 || f.Duplicate != files[0].Duplicate }
		if len(files) > 1 && slices.ContainsFunc(files, isNew) {
			numbered++
			for _, f := range files {
				f.Duplicate = numbered
			}
		}
	}
	return nil
}

// alikeAcross returns, for each member, the payloads that agree with one of another in size and, if asked, checksum.
func alikeAcross(members []Member, byChecksum bool) [][][]pack.Record {
	type likeness struct {
		size int64
		sum  uint64
	}
	of := func(payload []pack.Record) likeness {
		if !byChecksum {
			return likeness{size: payload[0].Size}
		}
		return likeness{payload[0].Size, payload[0].Sum}
	}
	holders, payloads := map[likeness][]int{}, make([][][]pack.Record, len(members))
	for i, m := range members {
		payloads[i] = pack.GroupByPayload(m.Pack)
		for _, payload := range payloads[i] {
			holders[of(payload)] = slices.Compact(append(holders[of(payload)], i))
		}
	}
	for i := range payloads {
		payloads[i] = slices.DeleteFunc(payloads[i], func(payload []pack.Record) bool {
			return payload[0].Size == 0 || len(holders[of(payload)]) < 2
		})
	}
	return payloads
}
