package manifest

import (
	"testing"

	"github.com/gamepak/gamepak/internal/pack"
)

func TestPackKindsKeepTheirPublishedNumbers(t *testing.T) {
	for name, want := range map[pack.Format]Kind{"rpak": 4, "rayzr": 5, "fores": 6} {
		if got := KindOf(name); got != want {
			t.Errorf("%s has kind %d, want %d; add new formats at the end of pack.Formats", name, got, want)
		}
	}
}

func TestEveryFormatCanBeInACatalog(t *testing.T) {
	for _, rules := range pack.Formats {
		name := pack.Format(rules.Name)
		c, err := ParseCatalog(Catalog{{Path: "p", Kind: KindOf(name)}}.Encode())
		if err != nil || c[0].Kind.Format() != name || c[0].Kind.Codec() != rules.Codec {
			t.Errorf("%s came back as %v, %v", name, c, err)
		}
	}
	for _, kind := range []Kind{Kind(kindCount()), Zip} {
		if _, err := ParseCatalog(Catalog{{Path: "p", Kind: kind}}.Encode()); err == nil {
			t.Errorf("a catalog with kind %d was accepted", kind)
		}
	}
}
