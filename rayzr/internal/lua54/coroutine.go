package lua54

import (
	"cmp"
	"context"
	"iter"

	glua "github.com/yuin/gopher-lua"
)

// maxResumeDepth bounds how many coroutines may be resuming one another, as Lua's C stack does.
const maxResumeDepth = 200

// A coroutine runs on a goroutine of its own, in turn with its resumer. gopher-lua's own coroutines cannot yield
// from inside pcall, an iterator or a metamethod.
type coroutine struct {
	thread   *glua.LState
	status   string        // as coroutine.status returns it
	depth    int           // how many coroutines are waiting for this one, plus one
	transfer []glua.LValue // the values on their way into or out of it
	failure  glua.LValue   // the error that ended it, or nil
	resume   func() (struct{}, bool)
	yield    func(struct{}) bool
	stop     func()
}

// coroutines holds those of one interpreter that have not ended. An ended one has its thread marked Dead.
type coroutines map[*glua.LState]*coroutine

func (all coroutines) functions() functions {
	return functions{
		"create": func(state *glua.LState) int { return Return(state, all.create(state)) },
		"close":  all.close, "resume": all.resume, "wrap": all.wrap, "yield": all.yield,
		"status": func(state *glua.LState) int {
			return Return(state, glua.LString(all.status(state, state.CheckThread(1))))
		},
		"running": func(state *glua.LState) int {
			return Return(state, state, glua.LBool(state == state.G.MainThread))
		},
		"isyieldable": func(state *glua.LState) int {
			thread := optional(state, 1, (*glua.LState).CheckThread, state)
			return Return(state, glua.LBool(thread != state.G.MainThread))
		},
	}
}

// newThread returns a thread whose stacks start small. Those of the main thread take about 100 kB.
func newThread(state *glua.LState) *glua.LState {
	options := state.Options
	defer func() { state.Options = options }()
	state.Options.MinimizeStackMemory = true
	state.Options.RegistryMaxSize = max(options.RegistrySize, options.RegistryMaxSize)
	state.Options.RegistrySize, state.Options.RegistryGrowStep = 128, 1024
	thread, cancel := state.NewThread()
	if cancel != nil {
		cancel() // each resume sets the context
	}
	return thread
}

// create makes a coroutine of the function that is argument 1.
func (all coroutines) create(state *glua.LState) *glua.LState {
	body := state.CheckFunction(1)
	c := &coroutine{thread: newThread(state), status: "suspended"}
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		c.yield = yield
		c.thread.Push(body)
		if err := c.thread.PCall(Return(c.thread, c.transfer...), glua.MultRet, nil); err != nil {
			c.failure = errorValue(err)
		}
		c.transfer = Arguments(c.thread, 1)
		c.thread.SetTop(0)
	})
	all[c.thread] = c
	return c.thread
}

func (all coroutines) status(state, thread *glua.LState) string {
	switch c := all[thread]; {
	case thread == state:
		return "running"
	case c != nil:
		return c.status
	case thread.Dead:
		return "dead"
	}
	return "normal"
}

// run resumes a thread until it yields or ends. It returns the thread's values, or else its error.
func (all coroutines) run(state, thread *glua.LState, args []glua.LValue) (values []glua.LValue, failure glua.LValue) {
	switch all.status(state, thread) {
	case "dead":
		return nil, glua.LString("cannot resume dead coroutine")
	case "running", "normal":
		return nil, glua.LString("cannot resume non-suspended coroutine")
	}
	c := all[thread]
	c.depth = 1
	if resumer := all[state]; resumer != nil {
		c.depth += resumer.depth
	}
	if c.depth > maxResumeDepth {
		return nil, glua.LString("C stack overflow")
	}
	thread.SetContext(cmp.Or(state.Context(), context.Background()))
	c.status, c.transfer = "normal", args // it sees itself as "running"
	if _, yielded := c.resume(); yielded {
		c.status = "suspended"
		return c.transfer, nil
	}
	all.end(c)
	if c.failure != nil {
		thread.Push(c.failure) // for close
	}
	return c.transfer, c.failure
}

// end unwinds a coroutine if it is suspended, and forgets it.
func (all coroutines) end(c *coroutine) {
	cancelled, cancel := context.WithCancel(context.Background())
	cancel()
	c.thread.SetContext(cancelled) // so that no more of its code runs
	c.stop()
	c.thread.Dead = true
	delete(all, c.thread)
}

func (all coroutines) closeAll() {
	for _, c := range all {
		if c.status == "suspended" {
			all.end(c)
		}
	}
}

func (all coroutines) resume(state *glua.LState) int {
	values, failure := all.run(state, state.CheckThread(1), Arguments(state, 2))
	if failure != nil {
		return Return(state, glua.LFalse, failure)
	}
	return Return(state, glua.LTrue) + Return(state, values...)
}

func (all coroutines) wrap(state *glua.LState) int {
	thread := all.create(state)
	return Return(state, state.NewFunction(func(state *glua.LState) int {
		values, failure := all.run(state, thread, Arguments(state, 1))
		if message, ok := failure.(glua.LString); ok {
			failure = glua.LString(position(state, 1)) + message
		}
		if failure != nil {
			state.Error(failure, 0)
		}
		return Return(state, values...)
	}))
}

func (all coroutines) yield(state *glua.LState) int {
	c := all[state]
	if c == nil && state.Parent != nil { // the host has resumed this thread from Go
		return state.Yield(Arguments(state, 1)...)
	} else if c == nil {
		state.Error(glua.LString("attempt to yield from outside a coroutine"), 0)
		return 0
	}
	c.transfer = Arguments(state, 1)
	if !c.yield(struct{}{}) {
		raise(state, "the coroutine was closed")
	}
	return Return(state, c.transfer...)
}

func (all coroutines) close(state *glua.LState) int {
	thread := state.CheckThread(1)
	switch status := all.status(state, thread); {
	case status == "suspended":
		all.end(all[thread])
	case status != "dead":
		raise(state, "cannot close a %s coroutine", status)
	case thread.GetTop() > 0:
		defer thread.SetTop(0)
		return Return(state, glua.LFalse, thread.Get(1))
	}
	return Return(state, glua.LTrue)
}
