package pack

import (
	"errors"
	"io"
	"slices"

	"github.com/gamepak/gamepak/internal/codec"
)

// A Verifier checks a pack a bounded step at a time on the calling goroutine,
// so that a game can keep drawing in between. It is for one goroutine at a time.
//
// As in FOnline, a fores base is proved by its PackHash alone, and its patch is
// not looked at if that fails. All other payloads are decoded.
type Verifier struct {
	archive  *Archive
	options  VerifyOptions
	hashed   []*Part
	payloads []Record
	next     int           // counts through hashed, and then payloads
	current  io.ReadCloser // nil between two of them
	done     func(int64)
	err      error
}

// NewVerifier returns a verifier that has read nothing yet.
func (a *Archive) NewVerifier(o VerifyOptions) *Verifier {
	v := &Verifier{archive: a, options: o}
	v.hashed, v.payloads, v.err = a.toVerify(o)
	v.payloads = slices.DeleteFunc(v.payloads, func(r Record) bool { return slices.Contains(v.hashed, r.part()) })
	v.done = a.verifyCounter(o, v.hashed, v.payloads)
	return v
}

// Step checks about so many more bytes. It reports true once the whole pack is
// checked or an error is found, and then gives the same answer again.
func (v *Verifier) Step(bytes int64) (finished bool, err error) {
	const costOfOpening = 1 << 10 // so that a run of empty files ends a step too
	total := len(v.hashed) + len(v.payloads)
	for bytes = max(bytes, 1); bytes > 0 && v.err == nil && v.next < total; {
		var record Record
		if v.next >= len(v.hashed) {
			record = v.payloads[v.next-len(v.hashed)]
		}
		if v.current == nil && record.Entry != nil {
			if v.current, v.err = record.openToVerify(); v.err != nil {
				break
			}
		} else if v.current == nil {
			v.current = io.NopCloser(v.archive.hashChecker(v.hashed[v.next]))
		}
		n, err := io.CopyN(io.Discard, v.current, bytes)
		v.done(n)
		if bytes -= n + costOfOpening; err == nil {
			break
		}
		_ = v.current.Close() // only read from
		v.current, v.next = nil, v.next+1
		switch {
		case !errors.Is(err, io.EOF) && record.Entry != nil:
			v.err = record.markPatchDamage(err)
		case !errors.Is(err, io.EOF):
			v.err = err
		case v.next == total:
			v.err = v.archive.reportOddities(v.payloads, v.options.Warn)
		}
	}
	return v.err != nil || v.next == total, v.err
}

// openToVerify opens the content to be read on the calling goroutine, once its block table is known to be sound.
func (r Record) openToVerify() (content io.ReadCloser, err error) {
	if err = r.checkTable(); err == nil {
		content, err = r.open(codec.ScanOptions{Serial: true})
	}
	return content, r.markPatchDamage(err)
}
