// Command asmgen writes the vector kernels of package fnv, whose package comment
// explains the method. Run it with "go generate ./internal/codec/fnv".
//
// It is a module of its own so that gamepak's users do not depend on avo.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("!purego")
	generateFNV("blocksAVX2", isa{width: 32})
	generateFNV("blocksAVX512", isa{width: 64})
	build.Generate()
}
