package socket

import (
	"runtime"
	"sync"
)

// linksPerRound is the backlog that earns another round, on another processor.
const linksPerRound = 256

// rounds writes for the links that have frames waiting. One goroutine serves them in turn for as long as no write
// has to wait, which costs far less than a goroutine for each. It stays behind with a link that needs more time.
type rounds struct {
	mu      sync.Mutex
	waiting []*Conn
	next    int
	running int
}

func (r *rounds) add(c *Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = append(r.waiting, c)
	r.staff()
}

// staff starts a round if the backlog calls for one. The caller holds mu.
func (r *rounds) staff() {
	if backlog := len(r.waiting) - r.next; backlog > r.running*linksPerRound && (r.running == 0 || r.running < runtime.GOMAXPROCS(0)) {
		r.running++
		go r.run()
	}
}

func (r *rounds) run() {
	w := writers.Get().(*writer)
	defer writers.Put(w)
	for w.round = r; w.round != nil; {
		c := r.take()
		if c == nil {
			return
		}
		w.drain(c)
	}
}

// take returns nil, and ends the caller's round, if no link waits.
func (r *rounds) take() (c *Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next == len(r.waiting) {
		r.running--
		return nil
	}
	c, r.waiting[r.next] = r.waiting[r.next], nil
	if r.next++; r.next*2 >= len(r.waiting) {
		kept := copy(r.waiting, r.waiting[r.next:])
		clear(r.waiting[kept:])
		r.waiting, r.next = r.waiting[:kept], 0
	}
	return c
}

// leave ends the caller's round, and leaves the waiting links to another.
func (r *rounds) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running--
	r.staff()
}
