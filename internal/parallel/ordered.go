package parallel

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"sync"
)

// An OrderedPool runs jobs in parallel, and emits their results in order. The
// zero value uses all cores, and holds at most four jobs for each.
type OrderedPool[T any] struct {
	Workers int
	// Budget, if set with Weight, limits the total weight of the jobs that are started and not yet emitted. A
	// single job may exceed it.
	Budget int64
	Weight func(T) int64
}

// maxPending limits the jobs for each worker that are started and not yet emitted.
const maxPending = 32

type task[T any] struct {
	job    T
	weight int64
	done   chan error
}

// Run calls work for every job, and then emit, on the calling goroutine and in
// the order of jobs. The error is that of the earliest job that failed.
func (p OrderedPool[T]) Run(
	ctx context.Context, jobs iter.Seq[T], work func(context.Context, T) error, emit func(T) error,
) error {
	p.Workers = cmp.Or(p.Workers, runtime.GOMAXPROCS(0))
	if p.Weight == nil {
		p.Budget, p.Weight = 4*int64(p.Workers), func(T) int64 { return 1 }
	}
	todo := make(chan task[T], maxPending*p.Workers)
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(todo)
	defer cancel()

	var pending []task[T]
	free := p.Budget
	emitUntil := func(enough func() bool) error {
		for len(pending) > 0 && !enough() {
			oldest := pending[0]
			pending[0], pending = task[T]{}, pending[1:]
			if err := <-oldest.done; err != nil {
				return err
			}
			if err := emit(oldest.job); err != nil {
				return err
			}
			free += oldest.weight
		}
		return nil
	}
	started := 0
	for job := range jobs {
		next := task[T]{job, p.Weight(job), make(chan error, 1)}
		if err := emitUntil(func() bool { return next.weight <= free && len(pending) < cap(todo) }); err != nil {
			return err
		}
		pending, free = append(pending, next), free-next.weight
		todo <- next
		if started < p.Workers {
			started++
			workers.Go(func() { runWorker(ctx, todo, work) })
		}
	}
	return emitUntil(func() bool { return false })
}

func runWorker[T any](ctx context.Context, todo <-chan task[T], work func(context.Context, T) error) {
	for t := range todo {
		err := ctx.Err()
		if err == nil {
			err = work(ctx, t.job)
		}
		t.done <- err
		// Let the emitting goroutine run while the result is still in the CPU cache.
		runtime.Gosched()
	}
}
