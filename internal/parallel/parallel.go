// Package parallel spreads jobs over all cores.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls work for every job, and returns the first error.
func Each[T any](ctx context.Context, jobs []T, work func(context.Context, T) error) error {
	return EachOn(ctx, runtime.GOMAXPROCS(0), len(jobs), func(ctx context.Context, i int) error {
		return work(ctx, jobs[i])
	})
}

// EachOn calls work for 0 to n-1, in rising order and on the given number of goroutines, and returns the first error.
func EachOn(ctx context.Context, goroutines, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(goroutines, n) {
		group.Go(func() error {
			for i := taken.Add(1) - 1; i < int64(n); i = taken.Add(1) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(ctx, int(i)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// RunCancelable calls compute, and returns when that does or ctx ends. In the second case compute goes on in
// the background, so the caller must not reuse any memory that it touches.
func RunCancelable(ctx context.Context, compute func() error) error {
	done := make(chan error, 1)
	go func() { done <- compute() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
