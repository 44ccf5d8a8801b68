package chat

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
)

const (
	// maxQueuedBytes is the backlog at which agents' readers wait for the journal.
	maxQueuedBytes = 16 << 20
	entryOverhead  = 512
)

// entry is one step, waiting for its commit. One that stores nothing still
// waits its turn, because it may reveal what the entries before it store.
type entry struct {
	agent    agents.ID
	outcomes []runs.Outcome
	arrived  time.Time
	// done, if set, runs on the committer before the outcomes are sent. It must not wait.
	done func(error)
}

func (e *entry) add(out runs.Outcome) {
	sends := len(out.Activities) + len(out.Updates) + len(out.Orders) + len(out.Acks) + len(out.Unlogged) + len(out.Unseen)
	if sends > 0 || !out.Change.Empty() {
		e.outcomes = append(e.outcomes, out)
	}
}

// queue is the entries of the next commit.
type queue struct {
	ready chan struct{} // has a value while there may be entries

	mu      sync.Mutex
	drained sync.Cond
	entries []entry
	bytes   int
}

func (q *queue) init() {
	q.ready, q.drained.L = make(chan struct{}, 1), &q.mu
}

// add queues an entry that was made from b. It never waits.
func (q *queue) add(b *book, e entry) error {
	if len(e.outcomes) == 0 && e.done == nil {
		return nil
	}
	bytes := entryOverhead
	for i := range e.outcomes {
		bytes += e.outcomes[i].Change.Bytes()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if b.abandoned {
		return b.refusal()
	}
	q.entries, q.bytes = append(q.entries, e), q.bytes+bytes
	select {
	case q.ready <- struct{}{}:
	default:
	}
	return nil
}

// awaitRoom counts in slowed that it has to wait. The caller must hold no lock.
func (q *queue) awaitRoom(slowed *atomic.Int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.bytes > maxQueuedBytes {
		slowed.Add(1)
		q.drained.Wait()
	}
}

func (q *queue) take() []entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	entries := q.entries
	q.entries, q.bytes = nil, 0
	q.drained.Broadcast()
	return entries
}

// abandon refuses b's entries from now on, and takes those that are queued.
func (q *queue) abandon(b *book) []entry {
	q.mu.Lock()
	b.abandoned = true
	q.mu.Unlock()
	return q.take()
}
