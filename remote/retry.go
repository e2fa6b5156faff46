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
	defaultAttempts = 6
	// busyAttempts applies to a host that answers, but with 5xx or the like. Its pauses add up to 1 to 3 minutes.
	busyAttempts = 10
	maxPause     = 30 * time.Second
	// maxRetryAfter is the longest that a host may keep a player waiting.
	maxRetryAfter = 2 * time.Minute
)

// permanent marks a failure that another attempt would only repeat.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// unavailable wraps the error of the last attempt, so that it also matches [ErrUnavailable].
type unavailable struct{ error }

func (u unavailable) Unwrap() []error { return []error{u.error, ErrUnavailable} }

// statusError is an HTTP status other than 200 and 206.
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
	return target == ErrUnavailable && e.retryAfter > maxRetryAfter
}

func newStatusError(resp *http.Response) error {
	e := &statusError{code: resp.StatusCode}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(after); err == nil {
		e.retryAfter = time.Until(date)
	}
	temporary := e.code >= 500 || e.code == http.StatusRequestTimeout || e.code == http.StatusTooManyRequests
	if !temporary || e.retryAfter > maxRetryAfter {
		return permanent{e}
	}
	return e
}

// retry calls attempt until it succeeds or there is no point in going on.
func (c *Client) retry(ctx context.Context, url string, attempt func() error) error {
	for failures := 1; ; failures++ {
		err := attempt()
		if err == nil {
			return nil
		}
		if err := c.backOff(ctx, url, failures, err); err != nil {
			return err
		}
	}
}

// backOff waits before the next request, after err ended a number of failures in
// a row. If there should be no next request, it returns the error to report.
func (c *Client) backOff(ctx context.Context, url string, failures int, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, ok := errors.AsType[permanent](err); ok {
		return fmt.Errorf("%s: %w", Redact(url), err)
	}
	pause := cmp.Or(c.Pause, 500*time.Millisecond)
	for range failures - 1 {
		pause = min(2*pause, maxPause)
	}
	// Jitter keeps players who failed together from returning together.
	wait, attempts := pause/2+rand.N(pause), defaultAttempts
	if status, ok := errors.AsType[*statusError](err); ok {
		wait, attempts = max(wait, status.retryAfter), busyAttempts
	}
	if failures >= cmp.Or(c.Attempts, attempts) {
		return fmt.Errorf("%s: %w (tried %d times)", Redact(url), unavailable{err}, failures)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
