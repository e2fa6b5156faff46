// Package secret recognises private keys, so that none ships by accident.
package secret

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"
)

// Keys are short, and so are the configuration files that embed one.
const searched = 16 << 10

// The text that follows the label tells a key from code that merely names one.
var (
	pemKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([\w-]+: [^\n\\]*(\s|\\[rn])+)*[A-Za-z0-9+/]{40}`)
	})
	minisignKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`untrusted comment:.*\n(RWRTY0Iy|RWQAAEIy)`)
	})
)

// Kind names the kind of secret that a file holds, judging by its name and the
// start of its content. It returns "" for any other file.
func Kind(name string, start []byte) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".jks", ".keystore", ".p12", ".pfx":
		return "a keystore"
	}
	start = start[:min(len(start), searched)]
	switch {
	case bytes.Contains(start[:min(len(start), 32)], []byte("untrusted comment:")) && minisignKey().Match(start):
		return "a minisign private key"
	case bytes.Contains(start, []byte("VATE KEY")) && pemKey().Match(start):
		return "a PEM private key"
	}
	return ""
}
