// Package flakyhttp is a loopback server for tests that misbehaves on cue, in
// the ways that hosts, caches and networks do.
package flakyhttp

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A Fault answers a request in place of the healthy handler.
type Fault func(w http.ResponseWriter, r *http.Request, healthy http.Handler)

// A Server passes requests to a healthy handler, except those for which [Server.Spoil] injects a fault.
type Server struct {
	URL string

	mu       sync.Mutex
	pick     func(n int, r *http.Request) Fault
	requests []*http.Request
	faults   int
}

// Start serves until the test ends.
func Start(t testing.TB, healthy http.Handler) *Server {
	s := new(Server)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := s.next(r); fault != nil {
			fault(w, r, healthy)
		} else {
			healthy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) next(r *http.Request) (fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pick != nil {
		fault = s.pick(len(s.requests), r)
	}
	if fault != nil {
		s.faults++
	}
	s.requests = append(s.requests, r)
	return fault
}

// Spoil forgets the requests so far, and has pick choose the fault, if any, for
// each further one. n counts from 0. A nil pick heals the server.
func (s *Server) Spoil(pick func(n int, r *http.Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pick, s.requests, s.faults = pick, nil, 0
}

// Seen returns the requests since Spoil, and how many of them were spoiled.
func (s *Server) Seen() (requests []*http.Request, faults int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests, s.faults
}

// From spoils count requests, beginning with number first.
func From(first, count int, fault Fault) func(int, *http.Request) Fault {
	return func(n int, _ *http.Request) Fault {
		if n < first || n-first >= count {
			return nil
		}
		return fault
	}
}

// Always spoils every request.
func Always(fault Fault) func(int, *http.Request) Fault {
	return func(int, *http.Request) Fault { return fault }
}

// Faults names one fault of each kind.
var Faults = map[string]Fault{
	"drop": Drop, "stall": Stall, "cut": Cut(0.5), "truncate": Truncate, "corrupt": Corrupt, "overlong": Overlong,
	"gzip": Gzip, "ignore-range": IgnoreRange, "wrong-range": WrongRange, "portal": Replace([]byte("<h1>Sign in</h1>")),
	"404": Status(404, ""), "429": Status(429, "0"), "503": Status(503, ""),
}

// Drop closes the connection without a response.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// LoseAnswer carries out the request, and then closes the connection.
func LoseAnswer(_ http.ResponseWriter, r *http.Request, healthy http.Handler) {
	healthy.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// IgnoreRange sends the whole file whatever was asked.
func IgnoreRange(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	r = r.Clone(r.Context())
	r.Header.Del("Range")
	healthy.ServeHTTP(w, r)
}

// WrongRange sends, and declares, another part than the one asked for.
func WrongRange(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	r = r.Clone(r.Context())
	r.Header.Set("Range", "bytes=1-20")
	healthy.ServeHTTP(w, r)
}

// HideTotal sends ranges with "*" for the file's size.
func HideTotal(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	rewrite(w, r, healthy, func(body []byte) []byte {
		if part, _, ok := strings.Cut(w.Header().Get("Content-Range"), "/"); ok {
			w.Header().Set("Content-Range", part+"/*")
		}
		return body
	})
}

// HideSizes is [HideTotal] with no Content-Length either.
func HideSizes(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	rewrite(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { HideTotal(w, r, healthy) }),
		func(body []byte) []byte {
			w.Header().Del("Content-Length")
			return body
		})
}

// Status answers with a code alone.
func Status(code int, retryAfter string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.WriteHeader(code)
	}
}

// Replace serves other bytes, as a stale cache would.
func Replace(body []byte) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = w.Write(body) }
}

// Cut closes the connection after a share of the body.
func Cut(share float64) Fault {
	return func(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
		rewrite(w, r, healthy, func(body []byte) []byte { return body[:int(share*float64(len(body)))] })
		panic(http.ErrAbortHandler)
	}
}

// Stall sends half of the body and then nothing.
func Stall(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	rewrite(w, r, healthy, func(body []byte) []byte { return body[:len(body)/2] })
	<-r.Context().Done()
}

// Truncate sends half of the body as if that were all.
func Truncate(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	rewrite(w, r, healthy, func(body []byte) []byte {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)/2))
		return body[:len(body)/2]
	})
}

// Corrupt flips a bit in the middle of the body.
func Corrupt(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	rewrite(w, r, healthy, func(body []byte) []byte {
		body[len(body)/2] ^= 1
		return body
	})
}

// Overlong sends more than the body, with no length stated.
func Overlong(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	rewrite(w, r, healthy, func(body []byte) []byte {
		w.Header().Del("Content-Length")
		return fmt.Appendf(body, "%1000s", "and more")
	})
}

// Gzip compresses the body unasked.
func Gzip(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	rewrite(w, r, healthy, func(body []byte) []byte {
		w.Header().Del("Content-Length")
		w.Header().Set("Content-Encoding", "gzip")
		var b bytes.Buffer
		z := gzip.NewWriter(&b)
		_, _ = z.Write(body)
		_ = z.Close()
		return b.Bytes()
	})
}

// rewrite sends the healthy answer after edit has changed its body and headers.
func rewrite(w http.ResponseWriter, r *http.Request, healthy http.Handler, edit func(body []byte) []byte) {
	answer := httptest.NewRecorder()
	healthy.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())
	body := edit(answer.Body.Bytes())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(body)
	_ = http.NewResponseController(w).Flush()
}
