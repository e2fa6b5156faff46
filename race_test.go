//go:build race

package gamepak_test

const raceDetector = true
