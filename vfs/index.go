package vfs

import "hash/maphash"

// index maps a lookup key to the entries that static layers have for it. It is a
// hash trie of fixed depth whose nodes never change once readers can see them, so
// a new version shares all but the nodes it touches with the old one: mounting a
// layer takes time in proportion to that layer's names alone.
type index [fanout]*branch

type (
	branch [fanout]*leaf
	leaf   [fanout]*record
)

const fanout = 64

// record is one key of a bucket.
type record struct {
	key  string
	top  *entry
	next *record
}

var seed = maphash.MakeSeed()

func position(key string) (i, j, k uint64) {
	h := maphash.String(seed, key)
	return h % fanout, h / fanout % fanout, h / fanout / fanout % fanout
}

// get returns the highest entry for key, or nil.
func (x *index) get(key string) *entry {
	i, j, k := position(key)
	if x[i] == nil || x[i][j] == nil {
		return nil
	}
	for r := x[i][j][k]; r != nil; r = r.next {
		if r.key == key {
			return r.top
		}
	}
	return nil
}

// set makes top the highest entry for key; nil deletes the key. x began as a copy
// of published, which is left as it is.
func (x *index) set(published *index, key string, top *entry) {
	i, j, k := position(key)
	var publishedLeaf *leaf
	if published[i] != nil {
		publishedLeaf = published[i][j]
	}
	x[i] = copyOnWrite(x[i], published[i])
	x[i][j] = copyOnWrite(x[i][j], publishedLeaf)
	bucket := x[i][j][k].without(key)
	if top != nil {
		bucket = &record{key, top, bucket}
	}
	x[i][j][k] = bucket
}

// copyOnWrite returns a node that is safe to change: a new one for nil, and a copy if node is the published one.
func copyOnWrite[T any](node, published *T) *T {
	switch node {
	case nil:
		return new(T)
	case published:
		return new(*node)
	}
	return node
}

func (r *record) without(key string) *record {
	if r == nil {
		return nil
	}
	if r.key == key {
		return r.next
	}
	if next := r.next.without(key); next != r.next {
		return &record{r.key, r.top, next}
	}
	return r
}
