//go:build !js

package remote

import "context"

// refreshCache has nothing to do outside a browser.
func refreshCache(context.Context, string) error { return nil }
