//go:build !amd64 || purego

package fnv

const best = portable

func (kernel) update(h uint64, b []byte) uint64 { return updateSerial(h, b) }
