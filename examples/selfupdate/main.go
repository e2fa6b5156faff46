// Selfupdate is a game that is shipped whole, and can update itself. From the repository's root:
//
//	go build -o out/game -ldflags '-X main.version=1.0' ./examples/selfupdate
//	gamepak pack examples/sample -o out/data/game.rpak
//	gamepak publish out --to site --key release.key --platform linux-amd64 --launch game
//
// Start it through gamepak-launcher; docs/launcher.md has the rest. It takes one command
// a line: "update", or "quit" with an optional exit code. A pack in lang/ has its text in another language.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/launcher"
)

var version = "dev"

func main() {
	log.SetFlags(0)
	text, err := greeting()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("game %s %q: %s\n", version, os.Args[1:], text)

	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		switch command, argument, _ := strings.Cut(input.Text(), " "); command {
		case "update":
			if err := update(); err != nil {
				fmt.Println("no update:", err)
			} else {
				fmt.Println("up to date")
			}
		case "quit":
			code, _ := strconv.Atoi(argument)
			os.Exit(code)
		}
	}
}

// update returns only if there is no new release, or it cannot be had.
func update() error {
	config, err := launcher.Find()
	if err != nil {
		return err
	}
	return launcher.UpdateAndRestart(context.Background(), config)
}

// greeting returns the first line of the game's text. The launcher starts a game in its own folder.
func greeting() (string, error) {
	path := filepath.Join("data", "game.rpak")
	if languages, _ := filepath.Glob(filepath.Join("lang", "*.rpak")); len(languages) > 0 {
		path = languages[0]
	}
	assets, err := gamepak.Open(path)
	if err != nil {
		return "", err
	}
	defer assets.Close()
	text, err := assets.ReadFile("locale/en.txt")
	line, _, _ := strings.Cut(string(text), "\n")
	return line, err
}
