// Package serial runs calls in order, away from whoever asks for them and the locks that they hold.
package serial

import "sync"

// Queue makes its calls one at a time. It has a goroutine only while it has calls.
// It is safe for concurrent use.
type Queue struct {
	// Running counts that goroutine, for its owner to wait on.
	Running *sync.WaitGroup

	mu    sync.Mutex
	calls []func()
	busy  bool
}

// Add never waits.
func (q *Queue) Add(call func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.calls = append(q.calls, call)
	if !q.busy {
		q.busy = true
		q.Running.Go(q.drain)
	}
}

// Idle reports whether every call has returned.
func (q *Queue) Idle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return !q.busy
}

func (q *Queue) drain() {
	for {
		q.mu.Lock()
		calls := q.calls
		q.calls, q.busy = nil, len(calls) > 0
		q.mu.Unlock()
		if len(calls) == 0 {
			return
		}
		for i, call := range calls {
			calls[i] = nil
			call()
		}
	}
}
