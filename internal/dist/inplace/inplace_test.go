package inplace_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/inplace"
	"github.com/gamepak/gamepak/internal/fores"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/writer"
	"github.com/gamepak/gamepak/patch"
)

func TestStrictReaderAndOpenReaders(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		p := onDisk(t, name, v1)
		before := p.open(t)
		s := p.stage(t, v2)
		between := p.open(t)
		if !maps.Equal(testkit.Strict(t, p.pair.Base, "--recover"), testkit.Hashes(t, v1.FS())) {
			t.Error("the strict reader does not see the old version before the flip")
		}
		p.flip(t, s)
		p.flip(t, s)
		if !maps.Equal(testkit.Strict(t, p.pair.Base), testkit.Hashes(t, v2.FS())) {
			t.Error("the strict reader does not see the new version after the flip")
		}
		after := p.open(t)
		p.stage(t, v3.With("abandoned", testkit.Noise(9, 50000)))
		p.update(t, v3)
		p.want(t, v3)
		if !shows(before, v1) || !shows(between, v1) || !shows(after, v2) {
			t.Error("an open reader lost its version")
		}
		if dead := p.open(t).Info().DeadSize; dead < 500 || dead > 5000 {
			t.Errorf("%d bytes are said to be dead", dead)
		}
	})
}

func TestOpeningDuringUpdatesGivesOneVersion(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		version := func(i int) testkit.Files {
			n := []byte(fmt.Sprint(i))
			return testkit.Files{"n": n, "copy/" + string(n): append([]byte("of "), n...)}
		}
		p, _ := inMemory(t, name, version(0))
		var done atomic.Bool
		var readers sync.WaitGroup
		readers.Go(func() {
			for !done.Load() {
				a, err := fores.Open(pack.Opener{Disk: p.disk}, p.pair)
				if err != nil {
					t.Error(err)
					return
				}
				if n, _ := a.ReadFile("n"); a.Len() != 2 || !a.Contains("copy/"+string(n)) {
					t.Error("a reader saw a mix")
				}
				_ = a.Close()
			}
		})
		defer readers.Wait()
		defer done.Store(true)
		for i := range 100 {
			p.update(t, version(i+1))
		}
	})
}

// A hookedDisk passes the result of one read to hook, which may change it.
type hookedDisk struct {
	disk.FS
	reads *int // how many come before that one
	hook  func(p []byte)
}

type hookedFile struct {
	disk.ReadOnlyFile
	hookedDisk
}

func (d hookedDisk) Open(name string) (disk.ReadOnlyFile, error) {
	f, err := d.FS.Open(name)
	return hookedFile{f, d}, err
}

func (f hookedFile) Stat() (os.FileInfo, error) { return f.ReadOnlyFile.Stat() }

func (f hookedFile) ReadAt(p []byte, off int64) (int, error) {
	n, err := f.ReadOnlyFile.ReadAt(p, off)
	if *f.reads--; *f.reads == -1 {
		f.hook(p)
	}
	return n, err
}

func TestUpdateBetweenAnyTwoReadsOfAnOpen(t *testing.T) {
	// The new version lacks the last file, so a header of both could show only the first ones.
	newer := testkit.Files{"a.txt": testkit.Text(7, 900), "b.txt": v1["b.txt"], "big.bin": v1["big.bin"]}
	for _, name := range []string{"game.rpak", "game.rayzr"} {
		for read := range 5 {
			for _, tornAt := range []int{0, 9, 13, 20, 32} {
				p, d := inMemory(t, name, v1)
				a := p.on(hookedDisk{d, new(read), func(b []byte) {
					p.update(t, newer)
					if bytes.HasPrefix(b, p.bytes()[:4]) {
						copy(b[tornAt:], p.bytes()[tornAt:32])
					}
				}}).open(t)
				if !shows(a, v1) && !shows(a, newer) {
					t.Errorf("%s: an update at read %d, torn at %d, gave a mix", name, read, tornAt)
				}
			}
		}
	}
}

func TestFlipRefusesAnotherFile(t *testing.T) {
	for what, change := range map[string]func(t *testing.T, p installed){
		"replaced":  func(t *testing.T, p installed) { install(t, p.disk, p.pair.Base, v3) },
		"removed":   func(t *testing.T, p installed) { must(t, p.disk.Remove(p.changing())) },
		"restaged":  func(t *testing.T, p installed) { p.stage(t, v2.With("new1", testkit.Noise(8, 400))) },
		"updated":   func(t *testing.T, p installed) { p.update(t, v3) },
		"discarded": func(t *testing.T, p installed) { must(t, inplace.Discard(t.Context(), p.pair, p.options())) },
		"damaged": func(t *testing.T, p installed) {
			b := p.bytes()
			b[len(b)-400] ^= 1
			must(t, disk.WriteFile(p.disk, p.changing(), b, 0o666))
		},
		"another base": func(t *testing.T, p installed) {
			install(t, p.disk, "other"+p.pair.Base, v3)
			must(t, p.disk.Rename("other"+p.pair.Base, p.pair.Base))
		},
	} {
		t.Run(what, func(t *testing.T) {
			eachFormat(t, func(t *testing.T, name string) {
				p, _ := inMemory(t, name, v1)
				s := p.stage(t, v2)
				must(t, s.Check(t.Context(), p.pair, p.options()))
				change(t, p)
				before := p.bytes()
				checked, flipped := s.Check(t.Context(), p.pair, p.options()), s.Flip(t.Context(), p.pair, p.options())
				if !errors.Is(checked, inplace.ErrChanged) || !errors.Is(flipped, inplace.ErrChanged) {
					t.Errorf("Check gave %v, and Flip %v", checked, flipped)
				}
				if !bytes.Equal(p.bytes(), before) {
					t.Error("the file was changed")
				}
			})
		})
	}
}

func TestStageRefusesAnOutdatedPlan(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		p, _ := inMemory(t, name, v1)
		plan := p.plan(t, v2)
		p.update(t, v3)
		if _, err := plan.Stage(t.Context()); !errors.Is(err, inplace.ErrChanged) {
			t.Errorf("got %v", err)
		}
		p.want(t, v3)
	})
}

func TestEntries(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		p, d := inMemory(t, name, v1)
		old, other := p.open(t), install(t, d, "other.rayzr", v2).open(t)
		own, _ := pack.Find(old, "b.txt")
		foreign, _ := pack.Find(other, "a.txt")
		stored := fresh("stored", testkit.Text(9, 900))
		stored.Stored = true
		list := []inplace.Entry{{Key: "b.txt", From: own, Stored: true}, {Key: "copied", From: foreign}, stored}
		want := testkit.Files{"b.txt": v1["b.txt"], "copied": v2["a.txt"], "stored": testkit.Text(9, 900)}
		if p.pair.Patch == "" {
			list, want["x/../raw"] = append(list, inplace.Entry{Key: "x/../raw", From: own}), v1["b.txt"]
		}
		plan, err := inplace.NewPlan(old, p.pair, slices.Values(list), p.options())
		must(t, err)
		written := d.Written()
		s, err := plan.Stage(t.Context())
		must(t, err)
		if written = d.Written() - written; written > plan.Written {
			t.Errorf("%d bytes were written, and %d forecast", written, plan.Written)
		}
		p.flip(t, s)
		p.want(t, want)
		for e := range p.open(t).Entries() {
			if e.Compressed != (e.Path == "copied" || e.Path == "raw") {
				t.Errorf("%+v is held the wrong way", e)
			}
		}

		for _, keys := range [][]string{{"b", "a"}, {"a", "a"}, {"../a"}, {""}} {
			list = nil
			for _, key := range keys {
				list = append(list, fresh(key, nil))
			}
			if _, err := inplace.NewPlan(old, p.pair, slices.Values(list), p.options()); err == nil {
				t.Errorf("the keys %q were accepted", keys)
			}
		}
	})
}

func TestNoChangeWritesNothing(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		p, d := inMemory(t, name, v1)
		written := d.Written()
		if p.update(t, v1); d.Written() != written {
			t.Errorf("%d bytes were written", d.Written()-written)
		}
	})
}

func TestReasonsToRebuild(t *testing.T) {
	for _, c := range []struct {
		name  string
		setUp func(t *testing.T, p *installed) (target testkit.Files)
		want  inplace.Reason
	}{
		{"game.rpak", func(*testing.T, *installed) testkit.Files { return v2 }, ""},
		{"game.rayzr", func(*testing.T, *installed) testkit.Files {
			return v1.With("big.bin", nil)
		}, inplace.TooMuchDead},
		{"game.rpak", func(t *testing.T, p *installed) testkit.Files {
			must(t, os.Chmod(p.pair.Base, 0o444))
			return v2
		}, inplace.ReadOnly},
		{"game.fores", func(t *testing.T, p *installed) testkit.Files {
			must(t, os.Chmod(p.pair.Base, 0o444))
			return v2
		}, ""},
		{"game.rpak", linkAndReturnV3, inplace.HardLinked},
		{"game.fores", linkAndReturnV3, inplace.HardLinked},
		{"game.fores", func(t *testing.T, p *installed) testkit.Files {
			p.pair.Patch = filepath.Join(t.TempDir(), "game.patch.fores")
			p.update(t, v1.With("big.bin", testkit.Noise(8, 30000)))
			return v1.With("big.bin", testkit.Noise(9, 30000))
		}, inplace.PatchTooLarge},
		{"game.rayzr", func(t *testing.T, p *installed) testkit.Files {
			program := filepath.Join(t.TempDir(), "game")
			must(t, os.WriteFile(program, []byte("#!/bin/sh\n"), 0o777))
			w := writer.New("rayzr", writer.Options{AppendTo: program})
			must(t, w.AddFS(v1.FS()))
			_, err := w.WriteFile(t.Context(), program)
			must(t, err)
			p.pair.Base = program
			return v2
		}, inplace.InProgram},
	} {
		t.Run(c.name+" "+string(c.want), func(t *testing.T) {
			p := onDisk(t, c.name, v1)
			target := c.setUp(t, &p)
			plan := p.plan(t, target)
			_, err := plan.Stage(t.Context())
			isAdvice := c.want == "" || c.want == inplace.TooMuchDead || c.want == inplace.PatchTooLarge
			if plan.Rebuild != c.want || isAdvice && err != nil || !isAdvice && !errors.Is(err, inplace.ErrRebuild) {
				t.Errorf("the reason is %q, and Stage gave %v", plan.Rebuild, err)
			}
		})
	}
}

func linkAndReturnV3(t *testing.T, p *installed) testkit.Files {
	p.update(t, v2)
	if err := os.Link(p.changing(), p.changing()+".backup"); err != nil {
		t.Skip(err)
	}
	return v3
}

func TestStagedPatchIsNotTakenForLostData(t *testing.T) {
	for _, versions := range [][]testkit.Files{{v1}, {v1, v2}} {
		p, d := inMemory(t, "game.fores", v1)
		current := versions[len(versions)-1]
		p.update(t, current)
		p.stage(t, v3)
		must(t, p.open(t).CheckPatch())
		result, err := patch.Compact(t.Context(), p.pair, patch.Options{Disk: d})
		must(t, err)
		p.want(t, current)
		if list, _ := d.ReadDir("."); len(list) != 1 || result.Dropped != "" || result.DroppedTail != 0 {
			t.Errorf("compacting did %+v, and left %v", result, list)
		}
	}

	// Damage to the commit before a stage is still reported.
	p, d := inMemory(t, "game.fores", v1)
	p.update(t, v2)
	footerEnd := len(p.bytes())
	p.stage(t, v3)
	b := p.bytes()
	b[footerEnd-1] ^= 1
	must(t, disk.WriteFile(d, p.pair.Patch, b, 0o666))
	if err := p.open(t).CheckPatch(); !errors.Is(err, pack.ErrPatchUnread) {
		t.Errorf("got %v", err)
	}
}

// TestRandomHistories follows the advice of each plan through fifty updates, some of them staged and given up.
func TestRandomHistories(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(seed, 0))
			key := func() string { return fmt.Sprint("f", random.IntN(40)) }
			edit := func(files testkit.Files, edits int) testkit.Files {
				files = maps.Clone(files)
				for range edits {
					switch size, variant := random.IntN(4000), byte(random.Uint32()); random.IntN(6) {
					case 0:
						delete(files, key())
					case 1:
						files[key()] = files[key()]
					case 2:
						files[key()] = testkit.Text(variant, size)
					default:
						files[key()] = testkit.Noise(variant, size)
					}
				}
				return files
			}
			files := edit(testkit.Files{}, 100)
			p, d := inMemory(t, name, files)
			rebuilds := 0
			for range 50 {
				if random.IntN(4) == 0 {
					p.stage(t, edit(files, 5))
					if random.IntN(2) == 0 {
						must(t, inplace.Discard(t.Context(), p.pair, p.options()))
					}
					p.want(t, files)
				}
				files = edit(files, 1+random.IntN(2))
				if p.plan(t, files).Rebuild == "" {
					p.update(t, files)
				} else {
					install(t, d, name, files)
					rebuilds++
				}
				p.want(t, files)
				packed, _ := inMemory(t, name, files)
				if size, least := p.open(t).Info().PackSize, packed.open(t).Info().PackSize; 3*size > 4*least {
					t.Fatalf("seed %d: the pack has %d bytes, and a fresh one %d", seed, size, least)
				}
			}
			if rebuilds == 0 || rebuilds > 15 {
				t.Errorf("seed %d: %d of 50 updates were rebuilds", seed, rebuilds)
			}
		}
	})
}

func TestLargeEntryKeepsItsUnchangedBlocks(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		text := testkit.Text(1, 9<<20)
		p, _ := inMemory(t, name, testkit.Files{"world": text})
		old, target := p.open(t), testkit.Files{"world": slices.Insert(text, 8<<20, 'x')}
		// At another level, only a copied block has the bytes that it had.
		plan, err := inplace.NewPlan(old, p.pair, entries(t, old, target), inplace.Options{Disk: p.disk, Level: 1})
		must(t, err)
		s, err := plan.Stage(t.Context())
		must(t, err)
		p.flip(t, s)
		p.want(t, target)
		was, _ := pack.Find(old, "world")
		is, _ := pack.Find(p.open(t), "world")
		before, after := make([]byte, was.Stored/4), make([]byte, is.Stored)
		_, errBefore := was.Payload().ReadAt(before, 100)
		_, errAfter := is.Payload().ReadAt(after, 0)
		if must(t, errors.Join(errBefore, errAfter)); !bytes.Contains(after, before) {
			t.Error("the start of the file was compressed again")
		}
	})
}
