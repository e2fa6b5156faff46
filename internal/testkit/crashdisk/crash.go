package crashdisk

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
)

// An inode is what is durable of a file, link or directory, and what is not yet.
type inode struct {
	readers int
	running bool

	perm, unsyncedPerm fs.FileMode
	linkTarget         string

	data         []byte
	unsyncedData []dataChange

	names         map[string]*inode // nil in a file
	unsyncedNames []nameChange
}

func newDir() *inode { return &inode{names: map[string]*inode{}} }

// A dataChange is a write at off or, with no data, a truncation to off.
type dataChange struct {
	off  int
	data []byte
}

// A nameChange is a removal (from) or a creation (to).
type nameChange struct {
	from, to string
	node     *inode
	rename   *rename // if it is half of one
}

// A rename joins two name changes, so that both survive a crash or neither does.
type rename struct{ synced bool }

func (n *inode) sync() {
	for _, c := range n.unsyncedNames {
		if c.rename != nil {
			c.rename.synced = true
		}
	}
	n.data, n.names, n.perm = n.afterCrash(keepAll, nil)
	n.unsyncedData, n.unsyncedNames, n.unsyncedPerm = nil, nil, 0
}

// A survivalFunc decides, each time it is asked, whether something unsynced survives.
type survivalFunc func() bool

func keepAll() bool { return true }

// afterCrash returns the inode's contents with those unsynced changes that survive.
// renames holds the outcome of each rename that has been decided already.
func (n *inode) afterCrash(survives survivalFunc, renames map[*rename]bool) ([]byte, map[string]*inode, fs.FileMode) {
	data, names, perm := slices.Clone(n.data), maps.Clone(n.names), n.perm
	for _, c := range n.unsyncedData {
		data = c.apply(data, survives)
	}
	for _, c := range n.unsyncedNames {
		if c.survives(survives, renames) {
			delete(names, c.from)
			if c.to != "" {
				names[c.to] = c.node
			}
		}
	}
	if n.unsyncedPerm != 0 && survives() {
		perm = n.unsyncedPerm
	}
	return data, names, perm
}

func (c nameChange) survives(survives survivalFunc, renames map[*rename]bool) bool {
	switch _, decided := renames[c.rename]; {
	case c.rename == nil:
		return survives()
	case c.rename.synced:
		return true
	case !decided:
		renames[c.rename] = survives()
	}
	return renames[c.rename]
}

// apply tears a write: the new length and each quarter of the bytes reach the
// disk independently.
func (c dataChange) apply(file []byte, survives survivalFunc) []byte {
	if end := c.off + len(c.data); (end > len(file) || c.data == nil) && survives() {
		file = append(file, make([]byte, max(0, end-len(file)))...)[:end]
	}
	off := c.off
	for piece := range slices.Chunk(c.data, len(c.data)/4+1) {
		if survives() && off < len(file) {
			copy(file[off:], piece)
		}
		off += len(piece)
	}
	return file
}

// Crash returns a new, healthy disk that holds what could be found on d after
// a power loss now. Seed 0 loses everything that was not synced, seed 1 loses
// nothing, as when only the process dies, and others tear it at random.
func (d *Disk) Crash(seed uint64) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	random := rand.New(rand.NewPCG(seed, uint64(d.ops)))
	return d.crash(func() bool { return seed == 1 || seed > 1 && random.IntN(3) > 0 })
}

// singleLosses returns what a power loss leaves if it loses just one unsynced piece, for up to limit pieces
// spread over all of them. Such cases reveal a missing sync, and random crashes rarely hit them.
func (d *Disk) singleLosses(limit int) (disks []*Disk) {
	d.mu.Lock()
	defer d.mu.Unlock()
	pieces := 0
	d.crash(func() bool { pieces++; return true })
	for lost := 1; lost <= pieces; lost += 1 + pieces/limit {
		asked := 0
		disks = append(disks, d.crash(func() bool { asked++; return asked != lost }))
	}
	return disks
}

func (d *Disk) crash(survives survivalFunc) *Disk {
	after := New()
	after.restore("/", d.target("/"), survives, map[*rename]bool{})
	after.ops, after.written = 0, 0
	return after
}

// Clone returns a healthy copy of d on which everything has been synced.
func (d *Disk) Clone() *Disk { return d.Crash(1) }

func (d *Disk) restore(name string, n *inode, survives survivalFunc, renames map[*rename]bool) {
	if n.linkTarget != "" {
		must(d.Symlink(n.linkTarget, name))
		return
	}
	data, names, perm := n.afterCrash(survives, renames)
	if names == nil {
		f, err := d.Create(name, perm)
		must(err)
		_, err = f.WriteAt(data, 0)
		must(err)
		must(f.Sync())
		must(f.Close())
		return
	}
	if name != "/" {
		must(d.Mkdir(name))
	}
	for _, child := range slices.Sorted(maps.Keys(names)) {
		d.restore(path.Join(name, child), names[child], survives, renames)
	}
	must(d.SyncDir(name))
}

// must is for operations on a fresh disk, which have no way to fail.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
