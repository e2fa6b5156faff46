package local

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/parallel"
)

// A Request names a path to look at.
type Request struct {
	Kind manifest.Kind // what is expected there; see [Folder.Inspect]
	// Optional means that the file is passed over if it cannot be read.
	Optional bool
}

// A Survey is what was found at some paths. It holds no file open.
type Survey struct {
	Files map[string]*File // those that are there, by path

	folder   Folder
	requests map[string]Request
	cache    Cache
	unsaved  bool // the cache differs from that on the disk
	dirs     map[string]dirState
}

// A dirState says how a folder can be reached.
type dirState struct {
	absent bool   // it is not there, or something of the release's is in its place
	link   string // a link of the player's on the way to it, or ""
}

// Survey looks at the requested paths, and writes nothing. With reread it trusts no stamp.
func (f Folder) Survey(ctx context.Context, requests map[string]Request, reread bool) (*Survey, error) {
	s := &Survey{
		Files: make(map[string]*File, len(requests)), folder: f, requests: requests, cache: f.LoadCache(),
		dirs: map[string]dirState{".": {}},
	}
	type job struct {
		path  string
		found *File
	}
	var jobs []*job
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		if !s.dir(path.Dir(name)).absent || f.BaseDir != "" && requests[name].Kind.IsPack() {
			jobs = append(jobs, &job{path: name})
		}
	}
	err := parallel.Each(ctx, jobs, func(ctx context.Context, j *job) (err error) {
		request, cached := requests[j.path], s.cache[j.path]
		known := cached
		if known.Kind = request.Kind; reread {
			known.Stamp = Stamp{}
		}
		if j.found, err = f.Inspect(ctx, j.path, known); err != nil && request.Optional {
			j.found, err = nil, ctx.Err()
		} else if j.found != nil {
			j.found.cached = cached
		}
		return err
	})
	for _, j := range jobs {
		if j.found != nil {
			s.Files[j.path] = j.found
		}
	}
	return s, err
}

func (s *Survey) dir(name string) dirState {
	state, known := s.dirs[name]
	if known {
		return state
	}
	if state = s.dir(path.Dir(name)); !state.absent {
		switch info, err := s.folder.Disk.Lstat(s.folder.Path(name)); {
		case err != nil:
			state.absent = IsAbsent(err)
		case info.Mode()&fs.ModeSymlink != 0 && s.requests[name].Kind == manifest.Link:
			state.absent = true
		case IsLink(info):
			state.link = name
		default:
			state.absent = !info.IsDir()
		}
	}
	s.dirs[name] = state
	return state
}

// IsLink reports whether what is in the place of a folder is a link, or on Windows a junction.
func IsLink(info fs.FileInfo) bool {
	return info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && !info.IsDir()
}

// LinkAbove returns a link of the player's through which a path leads, or "".
func (s *Survey) LinkAbove(name string) string { return s.dir(path.Dir(name)).link }

// Restamp is for a pack that the caller has changed without changing its content.
func (s *Survey) Restamp(f *File) (err error) {
	f.Stamp, err = s.folder.Stamp(f.Path, f.Kind)
	return err
}

// Save records what has been verified, so that the next survey need not read it.
func (s *Survey) Save() error {
	isSound := func(f *File) bool { return f != nil && !f.Damaged && f.Kind.HasBytes() }
	sound := 0
	for name, f := range s.Files {
		if !isSound(f) {
			f.cached = Version{}
			continue
		}
		sound++
		if v := (Version{ID: f.ID, Stamp: f.Stamp}); f.cached != v {
			s.cache[name], f.cached, s.unsaved = v, v, true
		}
		if f.scanned {
			if err := s.folder.SaveListing(f.ID, f.listing); err != nil {
				return err
			}
			f.scanned = false
		}
	}
	if len(s.cache) != sound {
		maps.DeleteFunc(s.cache, func(name string, _ Version) bool { return !isSound(s.Files[name]) })
		s.unsaved = true
	}
	if !s.unsaved {
		return nil
	}
	err := s.folder.SaveCache(s.cache)
	s.unsaved = err != nil
	return err
}
