package inplace_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/inplace"
	"github.com/gamepak/gamepak/internal/format/appended"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
)

func TestStageSurvivesEveryFault(t *testing.T) {
	footer := appended.Layout{Style: appended.RPAK, Pack: 32}.Footer()
	footers := append(bytes.Repeat(footer, 8), appended.Layout{Style: appended.Rayzr, Pack: 32}.Footer()...)
	// However a write of this is cut, the file would end in a footer.
	program := testkit.Files{"big.bin": v1["big.bin"], "program.zip": footers}

	for what, before := range map[string]func(*testing.T, installed) testkit.Files{
		"first":  func(*testing.T, installed) testkit.Files { return v1 },
		"second": func(t *testing.T, p installed) testkit.Files { p.update(t, v2); return v2 },
		"over a longer stage": func(t *testing.T, p installed) testkit.Files {
			p.stage(t, v1.With("other", testkit.Noise(7, 3000)))
			return v1
		},
	} {
		t.Run(what, func(t *testing.T) {
			eachFormat(t, func(t *testing.T, name string) {
				p, start := inMemory(t, name, v1)
				old := before(t, p)
				stageEveryFault(t, p, start, old, v3)
				if what == "first" {
					stageEveryFault(t, p, start, old, program)
				}
			})
		})
	}
}

func stageEveryFault(t *testing.T, p installed, start *crashdisk.Disk, old, target testkit.Files) {
	// Every new file is stored, so that its bytes reach the pack as they are.
	stage := func(p installed) (inplace.Staged, error) {
		a := p.open(t)
		plan, err := inplace.NewPlan(a, p.pair, func(yield func(inplace.Entry) bool) {
			for e := range entries(t, a, target) {
				if e.Stored = e.Open != nil; !yield(e) {
					return
				}
			}
		}, p.options())
		must(t, err)
		return plan.Stage(t.Context())
	}
	finished := p.on(start.Clone())
	want, err := stage(finished)
	must(t, err)
	job := func(d *crashdisk.Disk) error {
		_, err := stage(p.on(d))
		return err
	}
	crashdisk.EveryFault(t, start, job, func(t *testing.T, d *crashdisk.Disk, done bool) {
		p := p.on(d)
		p.want(t, old)
		if b := p.bytes(); p.pair.Patch == "" {
			if _, err := appended.Find(bytes.NewReader(b), int64(len(b))); !errors.Is(err, appended.ErrNone) {
				t.Fatal("the file ends in what looks like a footer")
			}
		}
		if !done {
			must(t, job(d))
		}
		if !bytes.Equal(p.on(d.Crash(0)).bytes(), finished.bytes()) {
			t.Fatal("the stage is not durable, or differs from one that met no fault")
		}
		p.flip(t, want)
		p.want(t, target)
	})
}

func TestFlipSurvivesEveryFault(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		p, start := inMemory(t, name, v1)
		s := p.stage(t, v2)
		job := func(d *crashdisk.Disk) error { return s.Flip(t.Context(), p.pair, p.on(d).options()) }
		crashdisk.EveryFault(t, start, job, func(t *testing.T, d *crashdisk.Disk, done bool) {
			if !done {
				must(t, job(d))
			}
			p.on(d.Crash(0)).want(t, v2)
		})
		start.FailAt(0, crashdisk.FullDisk)
		must(t, job(start))
	})
}

func TestDiscardSurvivesEveryFault(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		for _, current := range []testkit.Files{v1, v2} {
			p, start := inMemory(t, name, v1)
			p.update(t, current)
			want := p.bytes()
			p.stage(t, v3)
			job := func(d *crashdisk.Disk) error { return inplace.Discard(t.Context(), p.pair, p.on(d).options()) }
			crashdisk.EveryFault(t, start, job, func(t *testing.T, d *crashdisk.Disk, _ bool) {
				p.on(d).want(t, current)
				must(t, job(d))
				if list, _ := d.ReadDir("."); !bytes.Equal(p.on(d).bytes(), want) || len(list) > 2 {
					t.Errorf("the stage is not gone: the folder holds %v", list)
				}
			})
		}
	})
}

func TestStageResumes(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		p, d := inMemory(t, name, v1)
		target := v1.With("video", testkit.Noise(9, 6<<20))
		p.stage(t, target)
		whole := p.bytes()
		must(t, disk.WriteFile(d, p.changing(), whole[:len(whole)-1<<20], 0o666))
		written := d.Written()
		p.update(t, target)
		if written = d.Written() - written; written > 1<<20+200 {
			t.Errorf("1 MiB was missing, and %d bytes were written", written)
		}
		p.want(t, target)
	})
}

// On a mappedDisk no file can shrink, as on Windows while a reader has it mapped.
type mappedDisk struct{ disk.FS }

type mappedFile struct{ disk.File }

func (m mappedDisk) Edit(name string) (disk.File, error) {
	f, err := m.FS.Edit(name)
	return mappedFile{f}, err
}

func (f mappedFile) Truncate(size int64) error {
	if info, err := f.Stat(); err != nil || size < info.Size() {
		return errors.Join(err, disk.ErrInUse)
	}
	return f.File.Truncate(size)
}

func TestPackThatCannotBeTruncated(t *testing.T) {
	p, d := inMemory(t, "game.rpak", v1)
	p = p.on(mappedDisk{d})
	p.stage(t, v1.With("long", testkit.Noise(7, 9000)))
	must(t, inplace.Discard(t.Context(), p.pair, p.options()))
	for _, files := range []testkit.Files{v2, v3} {
		p.update(t, files)
		p.want(t, files)
	}
}
