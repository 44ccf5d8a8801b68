package chat

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
)

// What one agent may hold. A conversation without events keeps only its last seq.
const (
	maxConversations = 10_000
	maxDeskBytes     = 256 << 20
)

var (
	errTooManyConversations = fmt.Errorf("the agent has %d conversations with unfinished runs", maxConversations)
	errDeskFull             = fmt.Errorf("the agent's unfinished prompts exceed %d MiB; let some finish first", maxDeskBytes>>20)
)

func (d *desk) allThreads() []*thread {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.threads))
}

func (t *thread) touchedAt() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.conversation.TouchedAt()
}

func (d *desk) sweep() {
	in := runs.Sweep{Online: d.book.agents.Online(d.agent)}
	for _, t := range d.allThreads() {
		d.applyTo(t, in)
	}
	_ = d.change(func(s *step) error {
		s.storeForAgent(d.ledger.Prune(s.now))
		return nil
	})
	d.assembling.Lock()
	defer d.assembling.Unlock()
	d.fragments.Expire(time.Now())
}

// shed empties the windows that have been quiet longest, if the desk holds too much.
func (d *desk) shed() {
	if d.bytes.Load() <= maxDeskBytes {
		return
	}
	threads := d.allThreads()
	touched := make(map[*thread]time.Time, len(threads))
	for _, t := range threads {
		touched[t] = t.touchedAt()
	}
	slices.SortFunc(threads, func(a, b *thread) int { return touched[a].Compare(touched[b]) })
	for _, t := range threads {
		if d.bytes.Load() <= maxDeskBytes*3/4 {
			return
		}
		d.applyTo(t, runs.Shed{})
	}
}

// forgetOldest drops an idle conversation. The floor rises past its seq, so
// that seq does not go back if the conversation returns.
func (s *step) forgetOldest() bool {
	d := s.desk
	var oldest *thread
	var oldestAt time.Time
	for _, t := range d.threads {
		if _, busy := d.busy[t]; busy || t.id == drafts {
			continue
		}
		if at := t.touchedAt(); oldest == nil || at.Before(oldestAt) {
			oldest, oldestAt = t, at
		}
	}
	if oldest == nil {
		return false
	}
	c := s.lock(oldest)
	for _, runID := range c.RunIDs() {
		d.byRun.CompareAndDelete(runID, oldest)
	}
	delete(d.threads, oldest.id)
	d.bytes.Add(-int64(oldest.bytes))
	d.seqFloor = max(d.seqFloor, c.LatestSeq())
	s.entry.add(c.Erased())
	s.entry.add(runs.Outcome{Change: journal.Change{Key: d.key(drafts), EvictedThrough: d.seqFloor}})
	return true
}
