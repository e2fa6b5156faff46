//go:build !race

package gamepak_test

const raceDetector = false
