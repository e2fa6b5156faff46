package update_test

import (
	"context"
	"fmt"
	"log"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/update"
)

// publicKey would come from go:embed.
var publicKey []byte

// A game updates before it opens its packs, and starts even if the network is
// down, as long as it has one whole release.
func Example() {
	ctx := context.Background()
	key, err := update.ParseKey(publicKey)
	if err != nil {
		log.Fatal(err)
	}
	o := update.Options{Keys: []minisign.PublicKey{key}}
	if _, err := update.Run(ctx, "https://cdn.example.com/demo", "Resources", o); err != nil {
		log.Print("not updated: ", err)
	}
	release, err := update.Installed(ctx, "Resources", o)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("starting", release.Label, "with", release.Packs)
}
