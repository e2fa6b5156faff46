package parallel

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"sync"
)

// An OrderedPool works on jobs side by side, and hands them on in order. The
// zero value uses all cores, and holds at most four jobs for each.
type OrderedPool[T any] struct {
	Workers int
	// Budget, if set with Weight, is the most that the jobs held at once may
	// weigh, unless there is only one. At most maxHeld a worker are held then.
	Budget int64
	Weight func(T) int64
}

const maxHeld = 32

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
	todo := make(chan task[T], maxHeld*p.Workers)
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(todo)
	defer cancel()

	var held []task[T]
	free := p.Budget
	emitUntil := func(enough func() bool) error {
		for len(held) > 0 && !enough() {
			oldest := held[0]
			held[0], held = task[T]{}, held[1:]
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
		if err := emitUntil(func() bool { return next.weight <= free && len(held) < cap(todo) }); err != nil {
			return err
		}
		held, free = append(held, next), free-next.weight
		todo <- next
		if started < p.Workers {
			started++
			workers.Go(func() { serve(ctx, todo, work) })
		}
	}
	return emitUntil(func() bool { return false })
}

func serve[T any](ctx context.Context, todo <-chan task[T], work func(context.Context, T) error) {
	for t := range todo {
		err := ctx.Err()
		if err == nil {
			err = work(ctx, t.job)
		}
		t.done <- err
		// With every core busy, the result would otherwise wait until it has left the cache.
		runtime.Gosched()
	}
}
