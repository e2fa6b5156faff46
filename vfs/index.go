package vfs

import "hash/maphash"

// index maps a lookup key to the claims that static layers have on it. It is a
// hash trie of fixed depth whose nodes never change once readers can see them, so
// a new version shares all but the nodes it touches with the old one: mounting a
// layer costs time for that layer's names, not for everyone's.
type index [fanout]*branch

type (
	branch [fanout]*leaf
	leaf   [fanout]*record
)

const fanout = 64

// record is one key of a bucket.
type record struct {
	key  string
	top  *claim
	next *record
}

var seed = maphash.MakeSeed()

func position(key string) (i, j, k uint64) {
	h := maphash.String(seed, key)
	return h % fanout, h / fanout % fanout, h / fanout / fanout % fanout
}

// get returns the highest claim on key, or nil.
func (x *index) get(key string) *claim {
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

// set makes top the highest claim on key; nil deletes the key. x began as a copy
// of published, which is left as it is.
func (x *index) set(published *index, key string, top *claim) {
	i, j, k := position(key)
	var publishedLeaf *leaf
	if published[i] != nil {
		publishedLeaf = published[i][j]
	}
	x[i] = unshared(x[i], published[i])
	x[i][j] = unshared(x[i][j], publishedLeaf)
	bucket := x[i][j][k].without(key)
	if top != nil {
		bucket = &record{key, top, bucket}
	}
	x[i][j][k] = bucket
}

// unshared returns node, or a copy of it where readers can see it.
func unshared[T any](node, published *T) *T {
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
