package release_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/release"
)

func TestTheSigningKeyIsNeverShipped(t *testing.T) {
	p := inFolder(t)
	file, err := p.Key.MarshalText()
	must(t, err)
	_, line, _ := bytes.Cut(file, []byte("\n"))
	raw, err := base64.StdEncoding.DecodeString(string(line))
	must(t, err)
	utf16 := func(order unicode.Endianness) []byte {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(file)
		must(t, err)
		return wide
	}
	// Real encryption takes a gigabyte, and to the search it is only other bytes.
	p.KeyFile = base64.StdEncoding.AppendEncode(nil, append([]byte("EdScB2"), testkit.Noise(1, 152)...))
	try := func(content []byte) (release.Result, error) {
		w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{AllowSecrets: true})
		must(t, w.AddBytes("config/notes.txt", content))
		path := filepath.Join(t.TempDir(), "a.rpak")
		_, err := w.WriteFile(t.Context(), path)
		must(t, err)
		return p.try(path)
	}
	spellings := map[string][]byte{
		"file": file, "line": line, "decoded": raw, "encrypted": p.KeyFile,
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"quoted": fmt.Appendf(nil, `{"key": %q, "url": %q}`, file, url.QueryEscape(string(line))),
	}
	for _, boundary := range []int{32 << 10, 256 << 10, 1 << 20} {
		before := testkit.Text(1, boundary-104)
		spellings[fmt.Sprint("across ", boundary)] = slices.Concat(before, line, testkit.Text(2, 999))
	}
	for name, content := range spellings {
		t.Run(name, func(t *testing.T) {
			p.wantRefusal(t, release.ErrKeyShipped, func() (release.Result, error) { return try(content) })
		})
	}
	public, err := p.public.MarshalText()
	must(t, err)
	unrelated, err := inFolder(t).Key.MarshalText()
	must(t, err)
	_, err = try(slices.Concat(public, unrelated))
	must(t, err)

	p.Label = string(line)
	p.wantRefusal(t, release.ErrKeyShipped, func() (release.Result, error) { return try(public) })
}
