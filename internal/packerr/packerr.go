// Package packerr holds the kinds of failure that every layer shares. The root
// package exports them.
package packerr

import (
	"errors"
	"fmt"
)

// The kinds that callers tell apart with errors.Is.
var (
	ErrNotPack = errors.New("not a pack")
	ErrDamaged = errors.New("damaged")
	ErrVersion = errors.New("another version of the format")
	ErrLimit   = errors.New("over a limit")
)

// Damaged returns an ErrDamaged with its cause.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// Limit returns an ErrLimit with its cause.
func Limit(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrLimit, fmt.Errorf(format, args...))
}
