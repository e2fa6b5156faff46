package update_test

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/update"
)

// twoChannels publishes two editions of a game, so that a player can go back and forth between them.
func twoChannels(t *testing.T) (s *site, editions map[string]tree) {
	s, editions = newSite(t), map[string]tree{}
	for n, channel := range []string{"stable", "beta"} {
		editions[channel] = tree{"only/" + channel: []byte(channel), "c.rpak": roomy(3, byte(n))}
		for i, name := range []string{"a.fores", "b.fores"} {
			content := roomy(byte(i), byte(n))
			content[name] = []byte(channel)
			editions[channel][name] = content
		}
		s.options.Channel = channel
		s.publishTree(t, editions[channel], release.Change{})
	}
	return s, editions
}

// TestUpdaterProcess is the program that TestRealKills ends. It never stops switching channels.
func TestUpdaterProcess(t *testing.T) {
	key, err := update.ParseKey([]byte(os.Getenv("UPDATER_KEY")))
	if err != nil {
		return
	}
	p := player{url: os.Getenv("UPDATER_SOURCE"), dir: os.Getenv("UPDATER_DIR")}
	for p.Keys = []minisign.PublicKey{key}; ; {
		for _, p.Channel = range []string{"beta", "stable"} {
			p.download(t)
			fmt.Println("switching")
			must(t, p.apply())
		}
	}
}

func TestRealKillsEndOnOneRelease(t *testing.T) {
	if runtime.GOOS == "js" {
		t.Skip("there are no processes here")
	}
	t.Parallel()
	s, editions := twoChannels(t)
	p := s.newPlayerOnDisk(t)
	p.install(t, editions["stable"])
	interrupted := 0
	for kills := 0; kills < 12 || interrupted < 2; kills++ {
		if kills == 200 {
			t.Fatal("no kill came during a switch")
		}
		child := exec.Command(os.Args[0], "-test.run=^TestUpdaterProcess$")
		child.Env = append(os.Environ(),
			"UPDATER_KEY="+s.public.String(), "UPDATER_SOURCE="+s.dir, "UPDATER_DIR="+p.dir)
		out, err := child.StdoutPipe()
		must(t, errors.Join(err, child.Start()))
		lines := bufio.NewScanner(out)
		for range 1 + kills%2 {
			if lines.Scan(); lines.Text() != "switching" {
				t.Fatalf("the updater said %q", lines.Text())
			}
		}
		time.Sleep(rand.N(time.Millisecond << (kills % 6)))
		must(t, child.Process.Kill())
		_ = child.Wait() // it was killed
		if _, err := update.Current(p.dir, p.Options); errors.Is(err, update.ErrInterrupted) {
			interrupted++
		}
		must(t, p.apply())
		r, err := update.Installed(t.Context(), p.dir, p.Options)
		must(t, err)
		p.wantTree(t, editions[r.Channel])
	}
}

func TestAThousandOpensBesideAnUpdaterSeeNoMix(t *testing.T) {
	t.Parallel()
	s, editions := twoChannels(t)
	p := s.newPlayerOnDisk(t)
	p.install(t, editions["stable"])
	stop, stopped := make(chan struct{}), make(chan error, 1)
	go func(updater player) {
		for {
			for _, updater.Channel = range []string{"beta", "stable"} {
				if err := second(updater.try()); err != nil {
					stopped <- err
					return
				}
			}
			select {
			case <-stop:
				stopped <- nil
				return
			default:
			}
		}
	}(*p)
	defer func() {
		close(stop)
		must(t, <-stopped)
	}()

	set := gamepak.PackSet{Names: []string{"a", "b"}, Dirs: []string{p.dir}}
	switches, last := 0, "stable"
	for opens := 0; (opens < 1000 || switches < 20) && len(stopped) == 0; opens++ {
		game, err := set.Open()
		must(t, err)
		a, errA := game.ReadFile("a.fores")
		b, errB := game.ReadFile("b.fores")
		if must(t, errors.Join(errA, errB, game.Close())); string(a) != string(b) {
			t.Fatalf("one pack is of %s and the other of %s", a, b)
		}
		if string(a) != last {
			switches, last = switches+1, string(a)
		}
		if opens%10 == 0 {
			_, err := update.Installed(t.Context(), p.dir, p.Options)
			must(t, err)
		}
	}
}
