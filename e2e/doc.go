// Package e2e tests gamepak from outside: built programs, and pages in a real
// browser. It is a module of its own so that its tools stay out of the library's
// go.mod. Run it with "go test -count=1 ./..." in this folder: the test cache does
// not see the programs that it builds.
package e2e
