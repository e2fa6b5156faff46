package renzora

import (
	"fmt"
	"strings"
	"unicode"
)

// launcherMark is in both launchers, and is how a server's pack is told from a client's.
const launcherMark = "Written by gamepak: starts the dedicated server."

// launchers returns scripts for sh and for Windows that run program as a
// server on pack. Both are names of files in the scripts' own folder.
func launchers(program, pack string) (sh, bat string, err error) {
	for _, name := range []string{program, pack} {
		if strings.ContainsFunc(name, func(r rune) bool { return r == '"' || unicode.IsControl(r) }) {
			return "", "", fmt.Errorf("a launcher cannot name %q; rename it without double quotes or control characters", name)
		}
	}
	shQuote := func(name string) string { return `"$here"/'` + strings.ReplaceAll(name, `'`, `'\''`) + `'` }
	sh = strings.Join([]string{
		"#!/bin/sh",
		"# " + launcherMark,
		`here=$(dirname -- "$0")`,
		"exec " + shQuote(program) + " --server --rpak " + shQuote(pack) + ` "$@"`,
		"",
	}, "\n")

	batQuote := func(name string) string { return `"%~dp0` + strings.ReplaceAll(name, "%", "%%") + `"` }
	if !isWindowsProgram(program) {
		program += ".exe"
	}
	lines := []string{"@echo off", "rem " + launcherMark, "setlocal DisableDelayedExpansion"}
	if strings.ContainsFunc(program+pack, func(r rune) bool { return r > unicode.MaxASCII }) {
		lines = append(lines, "chcp 65001 >nul") // the next line is UTF-8
	}
	lines = append(lines, batQuote(program)+" --server --rpak "+batQuote(pack)+" %*", "")
	return sh, strings.Join(lines, "\r\n"), nil
}
