package names

// plain is the fast path of Valid, which runs on every entry of every pack that
// is opened. It reports true for most canonical ASCII names, and never for a
// name that is not canonical.
func plain(name string) bool {
	n := len(name)
	if n < 8 || name[0]|1 == '/' || name[1] == ':' || name[n-1] == '/' {
		return false
	}
	// Words overlap by one byte, so that each pair of neighbours shares a word.
	odd := suspectBytes(word(name[n-8:]))
	for ; len(name) > 8; name = name[7:] {
		odd |= suspectBytes(word(name))
	}
	return odd == 0
}

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// suspectBytes is non-zero if w holds NUL, a backslash, a non-ASCII byte, or a
// slash followed by a slash or a dot. It may be non-zero otherwise too.
func suspectBytes(w uint64) uint64 {
	slashes := (w ^ '/'*ones - ones) << 8
	slashesAndDots := (w | ones) ^ '/'*ones - ones
	return (w | (w - ones) | (w ^ '\\'*ones - ones) | slashes&slashesAndDots) & highs
}

func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}
