// Package launcher installs, updates and starts a whole game from its signed releases.
//
// [Run] is all that the program gamepak-launcher does, for a launcher with a
// window of its own. A game calls [UpdateAndRestart] to move to a new release by
// itself, whether or not a launcher started it. Both take a [Config], which [Find]
// and [Load] read from launcher.toml.
//
// A release is never switched under a running game: each start holds a lock for as
// long as its game runs, and while there is one, updates are only downloaded.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
)

// The environment of a game that [Run] starts.
const (
	// configVariable holds the folder of launcher.toml.
	configVariable = "GAMEPAK_LAUNCHER"
	// restartVariable holds the path of a file. If the game creates it and exits, it is started again.
	restartVariable = "GAMEPAK_RESTART"
)

var errNoLaunch = errors.New("the release names no program to launch")

// Run brings the game up to date, runs it with args, and returns its exit code. The
// game gets this program's standard streams and signals, and its own folder to work in.
//
// Only a first install or a repair can fail for want of the host. Ending ctx stops
// the updating, but not a game that has started.
func Run(ctx context.Context, c Config, args []string) (code int, err error) {
	for again := true; again && err == nil; c.Update.Repair = false {
		code, again, err = runOnce(ctx, c, args)
	}
	return code, err
}

func runOnce(ctx context.Context, c Config, args []string) (code int, again bool, err error) {
	g, err := openGame(c)
	if err != nil {
		return 0, false, err
	}
	defer g.session.close()
	code, err = g.updateAndPlay(ctx, args)
	if _, ok := errors.AsType[startError](err); ok && !c.Update.Repair &&
		(errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
		g.logf("%v; repairing the game", err)
		g.Update.Repair = true
		code, err = g.updateAndPlay(ctx, args)
	}
	return code, g.session.restartRequested(), err
}

func (g *game) updateAndPlay(ctx context.Context, args []string) (code int, err error) {
	g.apply(ctx)
	// The download must succeed if there is nothing to start without it. Finding that out overlaps with the request.
	required := sync.OnceValue(func() bool {
		_, _, err := g.current()
		return err != nil || g.Update.Repair
	})
	d := g.startDownload(ctx, required)
	defer d.stop()
	if required() {
		<-d.done
	} else {
		d.await(g.Wait)
	}
	switch finished := d.detach(); {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case !finished && g.Wait > 0:
		g.logf("starting the installed version, since %s", d.delay())
	case !finished:
	case d.err != nil && required():
		return 0, fmt.Errorf("the game could not be downloaded: %w", d.err)
	case d.err != nil:
		g.logf("starting the installed version, since it cannot be updated now: %v", d.err)
	case d.result.Staged:
		g.apply(ctx)
	}

	g.session.begin(ctx)
	dir, program, err := g.current()
	if err != nil {
		return 0, err
	}
	return g.play(dir, program, args)
}

// A startError means that the game's program did not start.
type startError struct{ error }

func (e startError) Unwrap() error { return e.error }

// play runs the game's program to its end.
func (g *game) play(dir, program string, args []string) (code int, err error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(cmd.Environ(), restartVariable+"="+g.session.restartFile())
	if g.file != "" {
		cmd.Env = append(cmd.Env, configVariable+"="+filepath.Dir(g.file))
	}

	signals := make(chan os.Signal, 8)
	defer signal.Stop(signals)
	for _, s := range gameSignals {
		if !signal.Ignored(s) { // as under nohup, which the game then inherits
			signal.Notify(signals, s)
		}
	}
	if err := cmd.Start(); err != nil {
		return 0, startError{fmt.Errorf("the game does not start: %w", err)}
	}
	ended := make(chan error, 1)
	go func() {
		if g.Started != nil {
			g.Started(dir)
		}
		ended <- cmd.Wait()
	}()
	for {
		select {
		case s := <-signals:
			forward(cmd.Process, s)
		case err := <-ended:
			if cmd.ProcessState == nil {
				return 0, err
			}
			return exitCode(cmd.ProcessState), nil
		}
	}
}
