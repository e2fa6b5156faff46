package update

import (
	"sync"

	"github.com/gamepak/gamepak"
)

// A Status says how far an update has come.
type Status struct {
	// Stage is "hash" while local files are read, and then "download", "unpack" and "pack".
	Stage gamepak.Stage `json:"stage"`
	// File is the path that is being worked on. It may be empty.
	File string `json:"file"`
	// Fraction is of the whole job. It never falls, and is 1 once all is staged.
	Fraction float64 `json:"fraction"`
	// Downloaded counts up to Download, which is [Plan.Download].
	Downloaded int64 `json:"downloaded"`
	Download   int64 `json:"download"`
}

// A meter turns the progress of all stages into [Options.Status] and [Options.Progress].
type meter struct {
	status   func(Status)
	progress func(gamepak.Progress)

	mu          sync.Mutex
	done, total map[gamepak.Stage]int64
	last        Status
	before      float64 // the fraction at which the present plan began
}

// start begins a plan with so many bytes of work in each stage.
func (m *meter) start(work map[gamepak.Stage]int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done, m.total, m.before = map[gamepak.Stage]int64{}, work, m.last.Fraction
	m.last.Downloaded, m.last.Download = 0, work[gamepak.StageDownload]
}

// add counts n more bytes of a stage. Bytes that fail their hash come again, so it stops at the total.
func (m *meter) add(stage gamepak.Stage, path string, n int64) {
	if m.status == nil && m.progress == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done[stage] = min(m.done[stage]+n, m.total[stage])
	m.last.Downloaded = m.done[gamepak.StageDownload]
	const syncing = 0.01 // the share that is left for the end
	m.last.Fraction = m.before + (1-syncing-m.before)*weigh(m.done)/max(weigh(m.total), 1)
	m.report(path, gamepak.Progress{Stage: stage, Done: m.done[stage], Total: m.total[stage]})
}

// weigh takes local work to be several times faster than the network.
func weigh(bytes map[gamepak.Stage]int64) float64 {
	return float64(bytes[gamepak.StageDownload]) + float64(bytes[gamepak.StageUnpack]+bytes[gamepak.StagePack])/8
}

// hashing reports on a local file. How much of that there will be is not known ahead.
func (m *meter) hashing(path string, p gamepak.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(path, p)
}

func (m *meter) report(path string, p gamepak.Progress) {
	if m.last.Stage, m.last.File = p.Stage, path; m.status != nil {
		m.status(m.last)
	}
	if m.progress != nil {
		m.progress(p)
	}
}

// finish reports that all is staged.
func (m *meter) finish() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.last.Stage, m.last.File, m.last.Fraction = gamepak.StagePack, "", 1; m.status != nil {
		m.status(m.last)
	}
}
