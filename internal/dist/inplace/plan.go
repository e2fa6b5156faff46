// Package inplace brings an installed pack to its next version by appending to
// it, so that the bytes written follow the size of the change.
//
// [NewPlan] says whether that is the right way, and what it costs. [Plan.Stage]
// appends the new payloads and a new index, which readers ignore. [Staged.Flip]
// then overwrites the few bytes that make them count:
//
//	rpak, rayzr  [header] [payloads][index] [new payloads][new index]
//	              ^ the flip
//	fores patch  [header] [commit]...       [new payloads][new catalog][footer]
//	                                                                    ^ the flip
//
// No other byte of an earlier version ever changes, so a reader keeps the version that it opened.
package inplace

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/fores"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/tree/names"
)

var (
	// ErrRebuild means that a pack cannot be changed in place. The [Reason] follows in the message.
	ErrRebuild = errors.New("the pack must be rebuilt")
	// ErrChanged means that a pack is no longer the one that was planned for or staged.
	ErrChanged = errors.New("the pack changed while its update was being prepared")
)

// Options are the settings of every call.
type Options struct {
	Disk     disk.FS // nil for the operating system
	Limits   format.Limits
	Level    int // of compression; zero for the default, and the codec's highest at most
	Progress func(pack.Progress)
}

func (o Options) fsys() disk.FS { return disk.OrOS(o.Disk) }

// opener maps nothing, since Windows does not truncate a mapped file.
func (o Options) opener() pack.Opener {
	return pack.Opener{Limits: o.Limits, NoMmap: true, Disk: o.fsys()}
}

// An Entry is one file of the new version. Set From, or Size and Open.
type Entry struct {
	Key    string // the path as the pack is to spell it
	Stored bool   // it must be uncompressed

	// From is a file with the same content. One of the installed pack keeps its payload
	// unread, so the caller must know it to be sound. Any other is checked and copied.
	From pack.Record

	Size int64
	Open fileio.Opener // may be nil if the plan is never staged
}

// A Plan is a change to one pack that is yet to be written.
type Plan struct {
	// Rebuild says why a new pack should be written instead. It is empty if none should.
	Rebuild Reason
	// Written is about the most that Stage writes: the new content uncompressed, and an index.
	Written int64

	old       *pack.Archive
	pair      fores.Pair
	options   Options
	rules     *format.Format
	update    encode.Update
	unchanged bool
}

// NewPlan plans to make a pack hold exactly entries, which come in order of key. It
// reads no content and writes nothing.
//
// old is the installed pack, or nil if that is damaged. It must stay open until Stage
// returns. For rpak and rayzr, pair.Base is the path at which the new version belongs.
func NewPlan(old *pack.Archive, pair fores.Pair, entries iter.Seq[Entry], o Options) (*Plan, error) {
	p := &Plan{old: old, pair: pair, options: o}
	if old == nil {
		p.Rebuild = Damaged
		return p, nil
	}
	var err error
	if p.rules, err = pack.RulesOf(old.Format()); err != nil {
		return nil, err
	}
	p.update.Entries = make([]format.Entry, 0, old.Len()+old.Len()/16)
	unchanged := 0
	for e := range entries {
		if err := p.checkKey(e.Key); err != nil {
			return nil, err
		}
		if p.add(e) {
			unchanged++
		}
	}
	oldCount := 0
	for range pack.Records(old) {
		oldCount++
	}
	if p.unchanged = unchanged == oldCount && unchanged == len(p.update.Entries); p.unchanged {
		p.Rebuild = p.checkPlace()
		return p, nil
	}
	if limits := o.Limits.OrDefaults(); len(p.update.Entries) > limits.MaxEntries() {
		return nil, fmt.Errorf("%d files are more than the %d that a reader takes",
			len(p.update.Entries), limits.MaxEntries())
	}
	p.Written = encode.TotalSize(p.update.Missing) + p.maxIndexSize()
	if p.Rebuild, err = p.checkWritable(); p.Rebuild == "" {
		p.Rebuild = p.checkWaste(oldCount)
	}
	return p, err
}

// checkKey refuses a key that would make the new index unreadable.
func (p *Plan) checkKey(key string) error {
	if earlier := p.update.Entries; len(earlier) > 0 && key <= earlier[len(earlier)-1].Path {
		return fmt.Errorf("%q is listed twice or out of order", key)
	}
	clean, inside := names.Clean(key)
	forbidden := clean != key && !p.rules.RawKeys || strings.ContainsAny(key, p.rules.ForbiddenInPaths)
	if !inside || clean == "." || forbidden {
		return fmt.Errorf("%s cannot hold the name %q", p.rules.Name, key)
	}
	limits := p.options.Limits.OrDefaults()
	return limits.CheckPath(key)
}

// add adds e to the update, and reports whether the old index has the very same entry.
func (p *Plan) add(e Entry) (unchanged bool) {
	if e.From.Archive() == p.old && (!e.Stored || !e.From.Compressed) {
		p.update.Keep(e.Key, *e.From.Entry)
		now, found := pack.Find(p.old, e.Key)
		return found && *now.Entry == p.update.Entries[len(p.update.Entries)-1] && hasKey(p.old, e.Key)
	}
	if e.From.Entry != nil {
		e.Size = e.From.Size
	}
	p.update.Add(encode.Source{Path: e.Key, Size: e.Size, From: e.From, Opener: e.Open, Stored: e.Stored})
	return false
}

// hasKey is false for a name that a serves only because it has another spelling of it.
func hasKey(a *pack.Archive, key string) bool {
	e, served := a.Entry(key)
	return !served || e.Key == ""
}

// maxIndexSize is the size of the new index uncompressed, with room for a header and a footer.
func (p *Plan) maxIndexSize() int64 {
	const largestRecord, headerAndFooter = 48, 128
	size := int64(headerAndFooter)
	for i := range p.update.Entries {
		size += largestRecord + int64(len(p.update.Entries[i].Path))
	}
	return size
}
