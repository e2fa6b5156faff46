package main

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// A host serves a folder as a static web server does, and counts its traffic.
type host struct {
	dir string
	// With a roundTrip, it serves in rounds: it gathers the requests that arrive within that time of the first,
	// and then answers them all. So its rounds count the round trips in a row.
	roundTrip time.Duration
	// sending, if set, is called with the running total before each piece of a body is sent.
	sending func(total int64)

	sent, requests, rounds atomic.Int64

	mu    sync.Mutex
	round chan struct{} // closed when the current round ends; nil between rounds
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.requests.Add(1)
	if h.roundTrip > 0 {
		<-h.join()
	}
	http.FileServer(http.Dir(h.dir)).ServeHTTP(countingWriter{w, h}, r)
}

func (h *host) join() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.round == nil {
		h.round = make(chan struct{})
		h.rounds.Add(1)
		time.AfterFunc(h.roundTrip, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			close(h.round)
			h.round = nil
		})
	}
	return h.round
}

// takeTraffic moves the counts since its last call to f, if there were any requests.
func (h *host) takeTraffic(f figures) {
	if n := h.requests.Swap(0); n > 0 {
		f[requests], f[size] = float64(n), float64(h.sent.Swap(0))
	}
	if n := h.rounds.Swap(0); n > 0 {
		f[roundTrips] = float64(n)
	}
}

type countingWriter struct {
	http.ResponseWriter
	host *host
}

func (w countingWriter) Write(p []byte) (int, error) {
	if total := w.host.sent.Add(int64(len(p))); w.host.sending != nil {
		w.host.sending(total)
	}
	return w.ResponseWriter.Write(p)
}
