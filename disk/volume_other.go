//go:build !linux || android

package disk

import "errors"

func syncVolume(string) error { return errors.ErrUnsupported }
