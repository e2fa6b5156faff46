package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// generators make the synthetic inputs, the same every time.
var generators = map[string]func(dir string) error{
	"tiny":  smallFiles(10),
	"100k":  smallFiles(100_000),
	"1m":    smallFiles(1_000_000),
	"32mib": oneFile(32 << 20),
	"5gib":  oneFile(5 << 30),
}

// firstFile is a name in every input of small or large files.
const firstFile = "data/000/000000.json"

func smallFiles(n int) func(string) error {
	return func(dir string) error {
		r := rand.New(rand.NewPCG(1, 1))
		for i := range n {
			path := filepath.Join(dir, fmt.Sprintf("data/%03d/%06d.json", i/1000, i))
			if err := writeRecords(path, r, 200+r.Int64N(1300)); err != nil {
				return err
			}
		}
		return nil
	}
}

func oneFile(size int64) func(string) error {
	return func(dir string) error {
		return writeRecords(filepath.Join(dir, firstFile), rand.New(rand.NewPCG(1, 1)), size)
	}
}

// writeRecords writes size bytes of text that compresses about as game data does.
func writeRecords(path string, r *rand.Rand, size int64) error {
	kinds := []string{"goblin", "torch", "crate", "gate", "archer", "well", "wolf", "lever"}
	return create(path, func(w io.Writer) {
		var line []byte
		for ; size > 0; size -= int64(len(line)) {
			line = fmt.Appendf(line[:0], `{"kind": "%s", "position": [%d, %d], "health": %d, "visible": true, "tags": ["%s"]}`+"\n",
				kinds[r.IntN(len(kinds))], r.IntN(4096), r.IntN(4096), r.IntN(100), kinds[r.IntN(len(kinds))])
			_, _ = w.Write(line[:min(size, int64(len(line)))])
		}
	})
}

// create makes a file and its folder. A failed write is reported at the end.
func create(path string, write func(io.Writer)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	write(w)
	return errors.Join(w.Flush(), f.Close())
}
