package gamepak_test

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/gamepak/gamepak"
)

func ExampleOpen() {
	assets, err := gamepak.Open("testdata/vectors/valid/basic.rpak")
	if err != nil {
		log.Fatal(err)
	}
	defer assets.Close()

	text, err := assets.ReadFile("a.txt")
	fmt.Printf("%q %v\n", text, err)
	// Output: "short" <nil>
}

func ExampleOpen_zipMember() {
	assets, err := gamepak.Open("testdata/vectors/valid/game.apk!/assets/Resources/Pack.fores")
	if err != nil {
		log.Fatal(err)
	}
	defer assets.Close()

	fmt.Println(assets.Format(), assets.Contains("a.txt"))
	// Output: fores true
}

//go:embed testdata/vectors/valid/basic.rayzr
var embeddedPack []byte

func ExampleOpenBytes() {
	assets, err := gamepak.OpenBytes(embeddedPack)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(assets.Format(), assets.Verify(context.Background(), gamepak.VerifyOptions{}))
	// Output: rayzr <nil>
}

func ExampleOpenSelf() {
	assets, err := gamepak.OpenSelf()
	switch {
	case errors.Is(err, gamepak.ErrNotPack):
		fmt.Println("a development build, with no pack appended")
	case err != nil:
		log.Fatal(err)
	default:
		defer assets.Close()
		fmt.Println(assets.Len(), "files")
	}
	// Output: a development build, with no pack appended
}

func ExamplePack() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()

	summary, err := gamepak.Pack(context.Background(), "examples/sample/textures", filepath.Join(dir, "textures.rpak"))
	fmt.Println(summary.Format, summary.Files, err)
	// Output: rpak 2 <nil>
}

func ExampleWriter() {
	w := gamepak.NewWriter(gamepak.Fores, gamepak.WriteOptions{Level: 9})
	err := errors.Join(
		w.AddBytes("version.txt", []byte("1.4.0")),
		w.AddFile("ui/wall.png", "examples/sample/textures/brick.png"),
	)
	if err != nil {
		log.Fatal(err)
	}
	pack, err := w.Bytes(context.Background()) // or WriteFile
	if err != nil {
		log.Fatal(err)
	}
	assets, _ := gamepak.OpenBytes(pack)
	fmt.Println(slices.Collect(assets.Paths()))
	// Output: [ui/wall.png version.txt]
}

func ExampleArchive_OpenFile() {
	assets, _ := gamepak.OpenBytes(embeddedPack)
	f, err := assets.OpenFile("a/scene.json")
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	// A compressed file seeks like any other, as audio decoders expect.
	size, _ := f.Seek(0, io.SeekEnd)
	entry, _ := assets.Entry("a/scene.json")
	fmt.Println(entry.Compressed, size == entry.Size)
	// Output: true true
}

func ExampleArchive_Extract() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()

	assets, _ := gamepak.OpenBytes(embeddedPack)
	extracted, err := assets.Extract(context.Background(), dir, gamepak.ExtractOptions{Patterns: []string{"*.json"}})
	fmt.Println(extracted.Files, err)
	// Output: 1 <nil>
}

func ExampleDiff() {
	before := fstest.MapFS{"town.json": {Data: []byte("town")}, "cave.json": {Data: []byte("cave")}}
	after := fstest.MapFS{"town.json": {Data: []byte("city")}, "mine.json": {Data: []byte("cave")}}
	changes, err := gamepak.Diff(context.Background(), before, after, gamepak.DiffOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range changes {
		fmt.Println(c.Kind, c.Path)
	}
	// Output:
	// renamed mine.json
	// changed town.json
}
