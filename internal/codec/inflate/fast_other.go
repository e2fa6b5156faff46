//go:build !amd64 || purego

package inflate

const hasAssembly = false

func fastLoop(d *decoder, t *tables) (length, distance int) { return fastLoopPortable(d, t) }
