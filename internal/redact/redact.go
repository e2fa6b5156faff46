// Package redact keeps passwords, tokens and secret keys out of messages.
package redact

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// mask stands for a secret key, or for a part of a secret that is printed on its own.
const mask = "[secret]"

var (
	// Each pattern captures a URL's "user:password@" and then its host. The first that matches applies.
	userPatterns = []*regexp.Regexp{
		regexp.MustCompile(`^[^:]*\w\w:/+([^/?#]*@)([\w.-]*)`),
		regexp.MustCompile(`://([^/:@\[]+:(?:\d*[^\d/?#]|[/?#]).*@)([\w.-]*)`), // a /, ? or # in the password
		regexp.MustCompile(`^([\w.-]{2,}:[^/\\@]+@)([\w.-]*)`),                 // no scheme
	}
	// queryPattern captures a query or fragment. With no scheme it takes NAME=, to tell it from a glob.
	queryPattern = regexp.MustCompile(`://[^?#]*([?#].+)|(\?[\w.-]+=.*)`)
	// keyPattern matches a minisign secret key (a public one is shorter), a whole
	// minisign file in base64, and a PEM private key.
	keyPattern = regexp.MustCompile(`RW[QR][A-Za-z0-9+/]{80,}=*|dW50cnVzdGVk[A-Za-z0-9+/\s]{80,}=*|` +
		`-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+`)
	// partPattern matches the parts of a secret that are too long to be ordinary words.
	partPattern = regexp.MustCompile(`[\w+%~-]{16,}`)
)

// URL returns a URL, even a malformed one, without its user, password, query and fragment.
func URL(url string) string {
	clean, _, _, _ := split(url)
	return clean
}

// split takes the secrets out of a URL. host is what followed user.
func split(url string) (clean, user, host, query string) {
	for _, pattern := range userPatterns {
		if m := pattern.FindStringSubmatchIndex(url); m != nil {
			url, user, host = url[:m[2]]+url[m[3]:], url[m[2]:m[3]], url[m[4]:m[5]]
			break
		}
	}
	if m := queryPattern.FindStringSubmatch(url); m != nil {
		query = m[1] + m[2]
	}
	return strings.Replace(url, query, "", 1), user, host, query
}

// HasKey reports whether text holds a secret key.
func HasKey(text string) bool { return keyPattern.MatchString(text) }

// Replacer returns a replacer that removes from any text the secrets in args,
// or nil if there are none. It finds them quoted, as JSON, and cut into parts, as
// when a URL is mistaken for a path.
func Replacer(args []string) *strings.Replacer {
	var whole, parts []string
	hide := func(secret, context, replacement string) {
		quoted := strconv.Quote(secret + context)
		asJSON, _ := json.Marshal(secret + context) // a string cannot fail
		for _, form := range []string{secret + context, quoted[1 : len(quoted)-1], string(asJSON[1 : len(asJSON)-1])} {
			whole = append(whole, form, replacement+context)
		}
		for _, part := range partPattern.FindAllString(secret, -1) {
			parts = append(parts, part, mask)
		}
	}
	for _, arg := range args {
		for _, key := range keyPattern.FindAllString(arg, -1) {
			for line := range strings.Lines(key) {
				if line = strings.TrimSpace(line); len(line) > len(mask) {
					hide(line, "", mask)
				}
			}
		}
		_, user, host, query := split(arg)
		if user != "" {
			hide(user, host, "")
		}
		if query != "" {
			hide(query, "", "")
		}
	}
	if whole == nil {
		return nil
	}
	return strings.NewReplacer(append(whole, parts...)...)
}
