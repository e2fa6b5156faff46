package writer

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"
)

const (
	// A file with a NUL in its first sniffed bytes is not text, and only its
	// first searchedInBinary bytes are searched.
	sniffed, searchedInBinary = 512, 16 << 10
	// overlap is enough of a key to recognise it, PEM headers included.
	overlap = 512
)

// The text that follows the start tells a key from code that merely names one.
// A backslash may come from quoting, as in JSON.
var (
	pemKey = sync.OnceValue(func() *regexp.Regexp {
		const lineBreak = `(\s|\\[rn])+`
		return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----` + lineBreak +
			`([\w-]+: [^\n\\]*` + lineBreak + `)*[A-Za-z0-9+/][A-Za-z0-9+/\\]{39}`)
	})
	// These are the algorithms' names in base64, with and without a password.
	minisignKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^RW(RTY0|QAAE)Iy[A-Za-z0-9+/\\]{40}`)
	})
)

// A secretSearch recognises a private key or keystore by its name and by its content, which comes in pieces.
type secretSearch struct {
	name string
	size int64

	seen          int64
	binary, utf16 bool
	tail          []byte // the end of the text so far, in which a key may have begun
}

// next takes the next piece, and names the kind of secret that it completes, if any.
func (s *secretSearch) next(piece []byte) string {
	at := s.seen
	s.seen += int64(len(piece))
	if at == 0 {
		switch strings.ToLower(path.Ext(s.name)) {
		case ".jks", ".keystore", ".p12", ".pfx":
			return "a keystore"
		}
		s.utf16 = bytes.HasPrefix(piece, []byte("\xff\xfe")) || bytes.HasPrefix(piece, []byte("\xfe\xff"))
		s.binary = !s.utf16 && bytes.IndexByte(piece[:min(len(piece), sniffed)], 0) >= 0
	}
	switch {
	case s.binary && at >= searchedInBinary:
		return ""
	case s.binary:
		piece = piece[:min(len(piece), searchedInBinary-int(at))]
	case s.utf16: // keys are ASCII
		piece = bytes.ReplaceAll(piece, []byte{0}, nil)
	}
	if kind := keyIn(piece); kind != "" || at == 0 && s.seen == s.size {
		return kind
	}
	s.tail = append(s.tail, piece[:min(len(piece), overlap)]...)
	kind := keyIn(s.tail)
	if len(piece) <= overlap {
		piece = s.tail
	}
	s.tail = append(s.tail[:0], piece[max(0, len(piece)-overlap):]...)
	return kind
}

func keyIn(text []byte) string {
	if bytes.Contains(text, []byte("VATE KEY")) && pemKey().Match(text) {
		return "a PEM private key"
	}
	for {
		i := bytes.Index(text, []byte("RW"))
		if i < 0 {
			return ""
		}
		if text = text[i:]; len(text) > 8 && string(text[6:8]) == "Iy" && minisignKey().Match(text) {
			return "a minisign private key"
		}
		text = text[2:]
	}
}
