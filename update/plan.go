package update

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/dist/old/delta"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
)

// An updatePlan is all that an update will do. Nothing changes it once it is made.
type updatePlan struct {
	release *manifest.Manifest
	packs   []*packPlan // those that change
	origins origins
}

// A packPlan brings one pack to its version in the release.
type packPlan struct {
	pack     manifest.Pack
	old      *localPack
	built    bool             // an earlier run left the finished pack in the staging folder
	record   *manifest.Record // nil if built is set
	download downloadPlan
}

// mayAppend reports whether the change can go into the old pack's patch.
func (p *packPlan) mayAppend() bool {
	return foresfmt.IsBase(p.pack.Name) && p.old.condition == sound && p.old.id != p.pack.ID
}

// wrapErr names the pack in err, unless that is nil.
func (p *packPlan) wrapErr(err error) error {
	if err == nil {
		return nil
	}
	if p.download.method == Delta {
		err = deltaError{err}
	}
	return fmt.Errorf("%s: %w", p.pack.Name, err)
}

// stagingName returns the name of one of a pack's files in the staging folder. All
// of them start alike, and differently for each version of the pack.
func stagingName(p manifest.Pack, suffix string) string {
	sum := sha256.Sum256(append(p.ID[:], p.Name...))
	return fmt.Sprintf("%x%s", sum[:12], suffix)
}

// A downloadPlan is one way to get the content of a pack's new version.
type downloadPlan struct {
	method Method
	spans  []*span
	// target is the new listing. With a delta or a whole pack it is nil, and is
	// known only after the download.
	target    manifest.Listing
	delta     *delta.Plan
	borrowed  []localEntry // contents to take from other local packs
	freshSize int64        // the decoded size of all that the old pack lacks
}

// cost is how many bytes the plan downloads.
func (d downloadPlan) cost() (n int64) {
	for _, s := range d.spans {
		n += s.remaining(0)
	}
	return n
}

// yieldsPack reports whether the plan's only span is the published pack itself.
func (d downloadPlan) yieldsPack() bool { return d.method == Whole || d.method == Blocks }

// A span is a range of an object, and the staged file that receives it. The file
// is filled from its start, so its length says where to resume.
type span struct {
	object manifest.Ref
	offset int64
	parts  []part
	file   string // its name in the staging folder
	// needsRanges means that another plan is better if the host ignores Range.
	needsRanges bool
}

// A part is a stretch of a span that is verified by itself.
type part struct {
	size      int64
	content   manifest.Ref // what it decodes to
	codec     codec.Codec  // nil if it is not compressed
	isGap     bool         // it is fetched only to save a request, and never used
	localFile string       // if set, this file has the part at the same offset
}

func newSpan(p manifest.Pack, object manifest.Ref, offset int64, parts []part) *span {
	s := &span{object: object, offset: offset, parts: parts}
	s.file = stagingName(p, fmt.Sprintf(".%.16s.%d.%d", object.Sum, offset, s.size()))
	return s
}

func (s *span) size() (n int64) {
	for _, p := range s.parts {
		n += p.size
	}
	return n
}

// remaining is how many of the bytes from an offset on have to be downloaded.
func (s *span) remaining(from int64) (n int64) {
	var end int64
	for _, p := range s.parts {
		if end += p.size; p.localFile == "" {
			n += max(0, min(p.size, end-from))
		}
	}
	return n
}

// requestEnd is where a request that starts at an offset stops: at the next part
// that a local file has.
func (s *span) requestEnd(from int64) (at int64) {
	for _, p := range s.parts {
		if at > from && p.localFile != "" {
			break
		}
		at += p.size
	}
	return at
}

// summary describes the plan to the user, given the sizes of the files that are staged already.
func (u *updatePlan) summary(staged map[string]int64) Plan {
	plan := Plan{Release: describe(u.release), Changes: []Change{}}
	var appended, temporary int64
	for _, p := range u.packs {
		change := Change{
			Pack: p.pack.Name, Method: p.download.method, Damaged: p.old.failsChecks(), Kept: u.keeps(p.old),
		}
		for _, s := range p.download.spans {
			change.Download += s.remaining(staged[s.file])
			plan.DiskNeeded += max(0, s.size()-staged[s.file])
		}
		use := p.diskUse()
		plan.Changes = append(plan.Changes, change)
		plan.Download += change.Download
		plan.DiskNeeded += use.staged
		appended, temporary = appended+use.appended, max(temporary, use.temporary)
	}
	plan.DiskNeeded += max(appended, temporary)
	for _, l := range u.origins.dropped {
		plan.Changes = append(plan.Changes, Change{Pack: l.name, Method: Remove, Kept: u.keeps(l)})
	}
	for _, l := range u.origins.playerMade {
		plan.DiskNeeded += l.writableSize
	}
	return plan
}

// keeps reports whether l is copied aside before it changes.
func (u *updatePlan) keeps(l *localPack) bool { return slices.Contains(u.origins.playerMade, l) }

// A diskUse is the space that one pack's update takes, besides its downloads.
type diskUse struct {
	staged    int64 // until the commit
	temporary int64 // only while the pack is being built
	appended  int64 // from the commit on
}

func (p *packPlan) diskUse() diskUse {
	d := p.download
	if d.yieldsPack() || p.built {
		return diskUse{}
	}
	const catalogEntry = 160
	pack := p.record.File.Size + p.record.File.Size/8 // allowing for a lower level than the publisher's
	catalog := catalogEntry * int64(max(len(p.old.listing), len(d.target)))
	encoded := min(d.freshSize, pack) + catalog
	use := diskUse{staged: pack + catalog}
	if p.mayAppend() {
		if p.old.patchSize+encoded < p.record.File.Size {
			use = diskUse{staged: encoded, appended: encoded + catalog}
		} else {
			use.staged += encoded
		}
	}
	use.temporary = d.freshSize
	if d.delta != nil {
		use.temporary += max(0, d.delta.SourceSize()-use.staged)
	}
	return use
}
