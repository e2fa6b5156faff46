package parallel

import "sync"

// Counter returns a function that any goroutine can call to add to a total.
// report sees each new total, one at a time.
func Counter(report func(total int64)) (add func(int64)) {
	var mu sync.Mutex
	var total int64
	return func(n int64) {
		mu.Lock()
		defer mu.Unlock()
		total += n
		report(total)
	}
}
