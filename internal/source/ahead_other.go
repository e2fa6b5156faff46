//go:build !unix

package source

func willNeed([]byte) error { return nil }
