package writer

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"aead.dev/minisign"
	"golang.org/x/text/encoding/unicode"

	"github.com/gamepak/gamepak/internal/testkit"
)

func found(text string, pieceSize int) bool {
	search := secretSearch{name: "notes.txt", size: int64(len(text))}
	for piece := range slices.Chunk([]byte(text), pieceSize) {
		if search.next(piece) != "" {
			return true
		}
	}
	return false
}

func TestKeysAreFoundHoweverTheyAreSaved(t *testing.T) {
	public, private, err := minisign.GenerateKey(nil)
	testkit.Must(t, err)
	file, err := private.MarshalText()
	testkit.Must(t, err)
	_, line, _ := strings.Cut(string(file), "\n")
	pem := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("MC4C/AQA", 8) + "\n-----END PRIVATE KEY-----\n"
	for _, key := range []string{string(file), line, "RWRTY0Iy" + line[8:], pem} {
		spellings := []string{
			key, "\ufeff" + key, "\n\n  " + key, strings.ReplaceAll(key, "\n", "\r"), "KEY=" + strconv.Quote(key),
			strings.ReplaceAll(strconv.Quote(key), "/", `\/`), strings.Repeat("RW text\n", 3000) + key,
		}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(key)
			testkit.Must(t, err)
			spellings = append(spellings, wide)
		}
		for i, text := range spellings {
			for _, pieceSize := range []int{7, 1001, len(text)} {
				if !found(text, pieceSize) {
					t.Errorf("%.12q in spelling %d is missed in pieces of %d", key, i, pieceSize)
				}
			}
		}
	}
	for _, text := range []string{
		public.String(), string(minisign.Sign(private, nil)),
		"a key starts with RWRTY0Iy, which stands for its algorithms' names",
		`if line == "-----BEGIN PRIVATE KEY-----" {`,
	} {
		if found(text, len(text)) {
			t.Errorf("%q is taken for a key", text)
		}
	}
}
