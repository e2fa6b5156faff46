//go:build !purego

package inflate

import "golang.org/x/sys/cpu"

var hasAssembly = cpu.X86.HasBMI2 && cpu.X86.HasAVX2

func fastLoop(d *decoder, t *tables) (length, distance int) {
	if hasAssembly && !d.portable {
		return fastLoopAVX2(d, t, &patterns)
	}
	return fastLoopPortable(d, t)
}

// fastLoopAVX2 is fastLoopPortable in assembly. There must be room for one round.
//
//go:noescape
func fastLoopAVX2(d *decoder, t *tables, p *[16]pattern) (length, distance int)

// A pattern copies a match whose distance is less than a vector's width.
type pattern struct {
	shuffle [16]byte // fills a vector with the repeating bytes
	stride  int      // the most whole repeats that fit in it, in bytes
}

var patterns = func() (p [16]pattern) {
	for distance := 1; distance < len(p); distance++ {
		for i := range p[distance].shuffle {
			p[distance].shuffle[i] = byte(i % distance)
		}
		p[distance].stride = 16 - 16%distance
	}
	return p
}()
