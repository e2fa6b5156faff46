package manifest_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"aead.dev/minisign"
	"golang.org/x/text/encoding/unicode"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestWhatStandsInForAManifestIsNamed(t *testing.T) {
	public, private, err := minisign.GenerateKey(nil)
	testkit.Must(t, err)
	signed, err := manifest.Sign(&manifest.Manifest{Format: 2, Product: "p", Channel: "stable", Sequence: 1}, private)
	testkit.Must(t, err)
	text := string(signed)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	testkit.Must(t, err)
	for _, tt := range []struct{ file, cause string }{
		{"\n<!DOCTYPE html><title>Sign in</title>", "web page"},
		{"\ufeff<HTML>", "web page"},
		{"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{"\x1f\x8b\x08\x00", "gzip"},
		{"", "empty"},
		{strings.ReplaceAll(text, "\n", "\r\n"), "line endings"},
		{strings.ReplaceAll(text, "\n", "\r"), "line endings"},
		{strings.TrimSpace(text), "line endings"},
		{strings.ReplaceAll(text, "\n", " \n \n"), "line endings"},
		{text + "\n", "line endings"},
		{"\ufeff" + text, "encoding"},
		{wide, "encoding"},
	} {
		_, _, err := manifest.Trust{Keys: []minisign.PublicKey{public}}.Verify([]byte(tt.file), "stable")
		if !errors.Is(err, manifest.ErrNotAsPublished) || !strings.Contains(err.Error(), tt.cause) {
			t.Errorf("%.30q: got %v, want it to name %q", tt.file, err, tt.cause)
		}
	}
}

func TestStoredEntriesRoundTripAndMustFitTheListing(t *testing.T) {
	testkit.Must(t, quick.Check(func(stored []bool) bool {
		var index manifest.Index
		for _, s := range stored {
			index.Extents = append(index.Extents, manifest.Extent{Compressed: !s})
		}
		got, err := index.Stored().Expand(len(stored))
		_, tooShort := index.Stored().Expand(len(stored) + 1)
		index.Extents = append(index.Extents, manifest.Extent{})
		_, tooLong := index.Stored().Expand(len(stored))
		return err == nil && slices.Equal(got, stored) && tooShort != nil && tooLong != nil
	}, nil))
}
