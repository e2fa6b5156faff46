package gamepak

import "github.com/gamepak/gamepak/internal/pack"

// Progress says how far long work has come: its Stage, and how much of the
// stage's Total is Done. A callback gets one Progress at a time, possibly on
// different goroutines, and should return quickly.
type Progress = pack.Progress

// A Stage is a step of long work. Its text is a word for a progress bar.
type Stage = pack.Stage

// The stages that count bytes of decoded content.
const (
	StagePack    = pack.StagePack
	StageLoad    = pack.StageLoad
	StageVerify  = pack.StageVerify // and, in fores, the bytes of each base
	StageExtract = pack.StageExtract
	StageCompare = pack.StageCompare // with another pack or folder
	StageHash    = pack.StageHash    // to identify a pack's content
	StagePlan    = pack.StagePlan    // working out the size of an append to a patch
	StagePatch   = pack.StagePatch   // making that append
	StageUnpack  = pack.StageUnpack  // turning a download into content
)

// The stages that count bytes sent or received.
const (
	StageUpload   = pack.StageUpload
	StageDownload = pack.StageDownload
)

// The stages that count things.
const (
	StageCheck  = pack.StageCheck  // the files of a project
	StageModels = pack.StageModels // the models that an export rewrites
	StageDeltas = pack.StageDeltas // the deltas of a release
)
