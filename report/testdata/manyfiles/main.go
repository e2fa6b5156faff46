// Manyfiles writes a pack of 100,000 small files to the path it is given,
// much sooner than they could be created on disk and packed.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gamepak/gamepak"
)

func main() {
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
	for i := range 100_000 {
		if err := w.AddBytes(fmt.Sprintf("zone%d/cell%d/prop%d.bin", i%20, i%1000, i),
			fmt.Append(nil, i%60_000)); err != nil {
			log.Fatal(err)
		}
	}
	if _, err := w.WriteFile(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
