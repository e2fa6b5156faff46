// Package watch tells a running game which of its files have changed. It is apart
// from package vfs so that a game which does not use it links none of it.
//
//	w, err := watch.New(assets, watch.Options{})
//	if err != nil { ... }
//	defer w.Close()
//	for change := range w.Changes() {
//		// load change.Paths again
//	}
package watch

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/tree/notify"
	"github.com/gamepak/gamepak/vfs"
)

// Options are the settings of [New].
type Options struct {
	// Opener opens a pack again once it is rebuilt. It maps no file, since Windows replaces no mapped one.
	Opener gamepak.Opener
}

// A Change is the outcome of one burst of edits.
type Change struct {
	// Paths are the files, sorted, that were added, were removed or have other content.
	// The FS already serves them as they now are.
	Paths []string
	// Err says what could not be read, such as a rebuilt pack that is damaged. Its
	// layer stays as it was, and watching goes on unless the channel is closed next.
	Err error
}

// A Watcher follows the folders, packs and ZIP files that are mounted in an FS.
type Watcher struct {
	assets  *vfs.FS
	opener  gamepak.Opener
	changes chan Change
	stop    context.CancelFunc

	// These belong to the watcher's goroutine.
	events  *notify.Watcher
	layers  []*layer           // lowest first
	visible map[string]version // the files of assets
}

// layerCheck is how often the watcher looks for layers that the game has mounted, replaced or unmounted.
const layerCheck = 100 * time.Millisecond

// New starts watching. It reads every loose file once, to tell later which have other content.
//
// When a pack's file is replaced, the watcher opens it and swaps its layer with
// [vfs.FS.Replace]. When the game changes the layers, it reports the files which
// that affects, and follows the new ones.
func New(assets *vfs.FS, o Options) (*Watcher, error) {
	ctx, stop := context.WithCancel(context.Background())
	w := &Watcher{assets: assets, opener: o.Opener, changes: make(chan Change), stop: stop}
	w.opener.NoMmap = true
	if err := w.followLayers(ctx); err != nil {
		stop()
		return nil, err
	}
	w.visible = listFiles(assets)
	go w.run(ctx)
	return w, nil
}

// Changes delivers each change. Edits made before the game takes one come together in the next.
func (w *Watcher) Changes() <-chan Change { return w.changes }

// Close stops watching, and closes the channel. The FS stays open.
func (w *Watcher) Close() error {
	w.stop()
	for range w.changes { // this waits for the goroutine
	}
	return nil
}

func (w *Watcher) run(ctx context.Context) {
	defer close(w.changes)
	defer func() { _ = w.events.Close() }()
	ticker := time.NewTicker(layerCheck)
	defer ticker.Stop()
	// A pack may have been rebuilt since the game opened it.
	for change, err := w.update(ctx); ctx.Err() == nil; change, err = w.next(ctx, ticker.C) {
		if change.Err = errors.Join(change.Err, err); change.Paths != nil || change.Err != nil {
			select {
			case w.changes <- change:
			case <-ctx.Done():
			}
		}
		if err != nil {
			return
		}
	}
}

// next waits for edits or a tick. It fails only if watching cannot go on.
func (w *Watcher) next(ctx context.Context, tick <-chan time.Time) (Change, error) {
	edited, err := w.events.Wait(ctx, tick)
	if err != nil || !edited && slices.EqualFunc(w.layers, w.assets.Layers(), (*layer).is) {
		return Change{}, err
	}
	return w.update(ctx)
}

// update brings the watcher, and the packs in the FS, up to date with the disk.
func (w *Watcher) update(ctx context.Context) (Change, error) {
	before := w.layers
	if err := w.followLayers(ctx); err != nil {
		return Change{}, err
	}
	var errs []error
	touched, namesChanged := map[*layer][]string{}, !slices.Equal(before, w.layers)
	for _, l := range w.layers {
		old := l.files
		changed, err := l.refresh(ctx, w.assets, w.opener)
		if !slices.Contains(before, l) {
			changed = l.names()
		}
		touched[l], errs = changed, append(errs, err)
		namesChanged = namesChanged || slices.Contains(changed, vfs.RemovalsName) ||
			!maps.EqualFunc(old, l.files, func(_, _ version) bool { return true })
	}
	paths := map[string]bool{}
	for i, l := range w.layers {
		w.addUnhidden(paths, l, touched[l], w.layers[i+1:])
	}
	for i, l := range before {
		if !slices.Contains(w.layers, l) {
			w.addUnhidden(paths, l, l.names(), before[i+1:])
		}
	}
	// A file that comes or goes can hide or uncover others, such as those of a folder with its name.
	if namesChanged {
		now := listFiles(w.assets)
		addMissing(paths, now, w.visible)
		addMissing(paths, w.visible, now)
		w.visible = now
	}
	return Change{Paths: slices.Sorted(maps.Keys(paths)), Err: errors.Join(errs...)}, nil
}

// followLayers makes w.layers those of the FS, and watches where they come from.
func (w *Watcher) followLayers(ctx context.Context) error {
	var layers []*layer
	o := notify.Options{Skip: notify.Hidden}
	for _, mounted := range w.assets.Layers() {
		var l *layer
		if i := slices.IndexFunc(w.layers, func(l *layer) bool { return l.is(mounted) }); i >= 0 {
			l = w.layers[i]
		} else {
			l = newLayer(ctx, mounted)
		}
		if layers, o.Files = append(layers, l), append(o.Files, l.packFiles...); l.dir != "" {
			o.Trees = append(o.Trees, l.dir)
		}
	}
	if w.events != nil && slices.Equal(layers, w.layers) {
		return nil
	}
	events, err := notify.New(o)
	if err != nil {
		return err
	}
	if w.events != nil {
		_ = w.events.Close() // the caller looks at every layer next, so its events are not needed
	}
	w.events, w.layers = events, layers
	return nil
}

// addUnhidden adds those of a layer's names at which the FS serves a file that is from no layer above.
func (w *Watcher) addUnhidden(paths map[string]bool, l *layer, names []string, above []*layer) {
	for _, name := range names {
		name = path.Join(l.Prefix, name)
		winner, err := w.assets.Which(name)
		if err == nil && !slices.ContainsFunc(above, func(a *layer) bool { return a.Name == winner }) {
			paths[name] = true
		}
	}
}

// addMissing adds the names that all has and some lacks.
func addMissing(paths map[string]bool, all, some map[string]version) {
	for name := range all {
		if _, found := some[name]; !found {
			paths[name] = true
		}
	}
}
