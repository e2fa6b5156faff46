package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strconv"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/remote"
	"github.com/gamepak/gamepak/vfs"
)

// everyNth picks the files that the baseline loads: all in order, or every nth in a shuffled order.
func everyNth(a *gamepak.Archive, every string) (names []string, err error) {
	n, err := strconv.Atoi(every)
	if err != nil {
		return nil, err
	}
	names = slices.AppendSeq(make([]string, 0, a.Len()), a.Paths())
	if n == 1 {
		return names, nil
	}
	for i := 0; i < len(names); i += n {
		names[i/n] = names[i]
	}
	return shuffled(names[:(len(names)+n-1)/n]), nil
}

func shuffled(names []string) []string {
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

// loadTask reads every nth file of a pack and keeps it, with Load, with Load through a vfs.FS, or with
// ReadFile. Like the baseline, it leaves the pack open.
func loadTask(ctx context.Context, m *meter, args []string) error {
	how, path, every := args[0], args[1], args[2]
	a, err := gamepak.Open(path)
	if err != nil {
		return err
	}
	names, err := everyNth(a, every)
	if err != nil {
		return err
	}
	var kept [][]byte
	switch how {
	case "archive":
		kept, err = gamepak.Load(ctx, a, names, gamepak.LoadOptions{})
	case "vfs":
		var assets vfs.FS
		if err = assets.Mount(vfs.Layer{Name: path, FS: a, Closer: a}); err == nil {
			kept, err = gamepak.Load(ctx, &assets, names, gamepak.LoadOptions{})
		}
	default:
		kept = make([][]byte, len(names))
		for i := 0; i < len(names) && err == nil; i++ {
			kept[i], err = a.ReadFile(names[i])
		}
	}
	for _, content := range kept {
		m.figures[read] += float64(len(content))
	}
	return err
}

// fetchTask opens a pack over loopback HTTP and reads 500 files at random, with Load or with ReadFile.
func fetchTask(ctx context.Context, m *meter, args []string) error {
	how, path := args[0], args[1]
	far := &host{dir: ".", roundTrip: 10 * time.Millisecond}
	server := httptest.NewServer(far)
	defer server.Close()
	var client remote.Client
	a, err := client.OpenPack(ctx, server.URL+"/"+path, gamepak.Limits{})
	if err != nil {
		return err
	}
	opening := client.Traffic()
	names := shuffled(slices.Collect(a.Paths()))[:min(500, a.Len())]
	if how == "load" {
		_, err = gamepak.Load(ctx, a, names, gamepak.LoadOptions{})
	} else {
		err = m.readFiles(a, names)
	}
	payload := 0.0
	for _, name := range names {
		entry, _ := a.Entry(name)
		payload += float64(entry.StoredSize)
	}
	traffic := client.Traffic()
	m.figures["received"], m.figures[overhead] = float64(traffic.Bytes), float64(traffic.Bytes-opening.Bytes)/payload
	m.figures[requests], m.figures[roundTrips] = float64(traffic.Requests), float64(far.rounds.Load())
	return errors.Join(err, a.Close())
}
