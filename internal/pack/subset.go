package pack

// Subset returns an archive of those files of a that keep accepts. It reads through a's parts, so close only a.
func Subset(a *Archive, keep func(Record) bool) *Archive {
	c := Contents{Rules: a.rules, Limits: a.limits, Parts: a.parts}
	for r := range Served(a) {
		if keep(r) {
			c.Entries = append(c.Entries, *r.Entry)
		}
	}
	return c.Archive()
}
