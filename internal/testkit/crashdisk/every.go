package crashdisk

import (
	"fmt"
	"testing"
)

// How many outcomes of each power loss are tried.
const (
	seededCrashes = 3
	singleLosses  = 6
)

// EveryFault runs job on copies of start, with each kind of [Fault] at each of
// its operations in turn, and hands every resulting disk to check, healthy
// again. If done is true the job had reported success, so its work must be there.
// A run with no fault, followed by a power loss, is among them.
func EveryFault(t *testing.T, start *Disk, job func(*Disk) error, check func(t *testing.T, after *Disk, done bool)) {
	t.Helper()
	for _, fault := range []Fault{Glitch, FullDisk, PowerLoss} {
		for op, struck := 0, true; struck; op++ {
			d := start.Clone()
			d.FailAt(op, fault)
			err := job(d)
			struck = d.Heal()
			if !struck && (err != nil || op == 0) {
				t.Fatalf("with no fault, the job made %d operations and returned %v", d.ops, err)
			}
			outcomes := []*Disk{d}
			if fault == PowerLoss {
				outcomes = d.singleLosses(singleLosses)
				for seed := range uint64(seededCrashes) {
					outcomes = append(outcomes, d.Crash(seed))
				}
			}
			for i, after := range outcomes {
				name := fmt.Sprintf("%s at %d outcome %d", fault, op, i)
				if !t.Run(name, func(t *testing.T) { check(t, after, err == nil) }) {
					t.FailNow()
				}
			}
		}
	}
}
