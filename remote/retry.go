package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxPause = 30 * time.Second
	// maxRetryAfter is the longest that a host may keep a player waiting.
	maxRetryAfter = 2 * time.Minute
)

// permanent marks a failure that another attempt would only repeat.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// statusError is an answer that carries no file.
type statusError struct {
	code       int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the host answered %d %s", e.code, http.StatusText(e.code))
	if e.retryAfter > maxRetryAfter {
		text += fmt.Sprintf("; try again in %v", e.retryAfter.Round(time.Second))
	}
	return text
}

func (e *statusError) Is(target error) bool {
	switch e.code {
	case http.StatusNotFound, http.StatusGone:
		return target == fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == fs.ErrPermission
	}
	return false
}

func newStatusError(resp *http.Response) error {
	e := &statusError{code: resp.StatusCode}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(after); err == nil {
		e.retryAfter = time.Until(date)
	}
	passing := e.code >= 500 || e.code == http.StatusRequestTimeout || e.code == http.StatusTooManyRequests
	if !passing || e.retryAfter > maxRetryAfter {
		return permanent{e}
	}
	return e
}

// retry calls attempt until it succeeds or there is no point in going on.
func (c *Client) retry(ctx context.Context, url string, attempt func() error) error {
	pause := cmp.Or(c.Pause, 500*time.Millisecond)
	for n := 1; ; n, pause = n+1, min(2*pause, maxPause) {
		err := attempt()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if _, ok := errors.AsType[permanent](err); ok {
			return fmt.Errorf("%s: %w", Redact(url), err)
		}
		if n >= cmp.Or(c.Attempts, 6) {
			return fmt.Errorf("%s: %w (tried %d times)", Redact(url), err, n)
		}
		// Jitter keeps players who failed together from returning together.
		wait := pause/2 + rand.N(pause)
		if status, ok := errors.AsType[*statusError](err); ok {
			wait = max(wait, status.retryAfter)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}
