// Package parallel spreads jobs over all cores.
package parallel

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls work for every job, and returns the first error.
func Each[T any](ctx context.Context, jobs []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(jobs)) {
		group.Go(func() error {
			for i := taken.Add(1) - 1; i < int64(len(jobs)); i = taken.Add(1) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(ctx, jobs[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Ordered calls work for every job, and then emit, on the calling goroutine and
// in the order of jobs. At most four jobs a core are held at once. The error is
// that of the earliest job that failed.
func Ordered[T any](ctx context.Context, jobs iter.Seq[T], work func(context.Context, T) error, emit func(T) error) error {
	type task struct {
		job  T
		done chan error
	}
	cores := runtime.GOMAXPROCS(0)
	todo := make(chan task, 4*cores)
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(todo)
	defer cancel()

	started := 0
	var pending []task
	emitOldest := func() error {
		oldest := pending[0]
		pending[0], pending = task{}, pending[1:]
		if err := <-oldest.done; err != nil {
			return err
		}
		return emit(oldest.job)
	}
	for job := range jobs {
		next := task{job, make(chan error, 1)}
		pending = append(pending, next)
		todo <- next
		if started < cores {
			started++
			workers.Go(func() {
				for t := range todo {
					err := ctx.Err()
					if err == nil {
						err = work(ctx, t.job)
					}
					t.done <- err
				}
			})
		}
		if len(pending) == cap(todo) {
			if err := emitOldest(); err != nil {
				return err
			}
		}
	}
	for len(pending) > 0 {
		if err := emitOldest(); err != nil {
			return err
		}
	}
	return nil
}

// Batches cuts items into runs of about a mebibyte, so that scheduling costs
// little however small the items are. A larger item is a run of its own.
func Batches[T any](items []T, size func(T) int64) [][]T {
	const (
		batchBytes = 1 << 20
		itemCost   = 2 << 10 // what opening a file costs, in bytes read
	)
	var batches [][]T
	start, total := 0, int64(0)
	for i, item := range items {
		cost := min(size(item), batchBytes) + itemCost
		if i > start && total+cost > batchBytes {
			batches = append(batches, items[start:i])
			start, total = i, 0
		}
		total += cost
	}
	if start < len(items) {
		batches = append(batches, items[start:])
	}
	return batches
}
