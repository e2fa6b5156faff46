package renzora

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// launcherMark is in both launchers, and is how a server's pack is told from a client's.
const launcherMark = "Written by gamepak: starts the dedicated server."

// serverFlags are the engine's flags for the keys of [network], which it does not read from a pack.
var serverFlags = [][2]string{
	{"server_addr", "--addr"}, {"port", "--port"}, {"tick_rate", "--tick-rate"}, {"max_clients", "--max-clients"},
}

// hostName matches the addresses that need no quoting within double quotes, in sh or on Windows.
var hostName = regexp.MustCompile(`^[\w.:\[\]-]*$`)

// fillLaunchers sets the text of a server's two scripts, given the manifest's [network] table.
func (l *layout) fillLaunchers(network map[string]any) (err error) {
	if l.serverProgram != "" {
		l.extras[0].text, l.extras[1].text, err = launchers(l.serverProgram, filepath.Base(l.pack), network)
	}
	return err
}

// launchers returns scripts for sh and for Windows that run program as a
// server on pack. Both are names of files in the scripts' own folder.
func launchers(program, pack string, network map[string]any) (sh, bat string, err error) {
	for _, name := range []string{program, pack} {
		if strings.ContainsFunc(name, func(r rune) bool { return r == '"' || unicode.IsControl(r) }) {
			return "", "", fmt.Errorf(
				"a launcher cannot name %q; rename it without double quotes or control characters", name)
		}
	}
	if address, _ := network["server_addr"].(string); !hostName.MatchString(address) {
		return "", "", fmt.Errorf("%s: network.server_addr %q is not a host name or address", projectFile, address)
	}
	var flags []string // they come before the user's, since the engine takes the last of each
	for _, f := range serverFlags {
		if value, ok := network[f[0]]; ok {
			flags = append(flags, fmt.Sprintf(` %s "%v"`, f[1], value))
		}
	}
	shQuote := func(name string) string { return `"$here"/'` + strings.ReplaceAll(name, `'`, `'\''`) + `'` }
	sh = strings.Join([]string{
		"#!/bin/sh",
		"# " + launcherMark,
		`here=$(dirname -- "$0")`,
		"exec " + shQuote(program) + " --server --rpak " + shQuote(pack) + strings.Join(flags, "") + ` "$@"`,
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
	lines = append(lines, batQuote(program)+" --server --rpak "+batQuote(pack)+strings.Join(flags, "")+" %*", "")
	return sh, strings.Join(lines, "\r\n"), nil
}
