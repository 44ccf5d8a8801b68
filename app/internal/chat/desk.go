package chat

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
)

// drafts is the id of the thread that holds runs without a conversation.
const drafts = ""

// desk is one agent's chat.
type desk struct {
	book  *book
	agent agents.ID
	bytes atomic.Int64 // held by all its threads
	byRun sync.Map     // run id → *thread; written under mu

	mu       sync.Mutex // guards the fields below
	threads  map[string]*thread
	busy     map[*thread]struct{} // those that may have open runs
	ledger   *runs.Ledger
	seqFloor int64 // above every seq of the conversations that it has forgotten

	assembling sync.Mutex
	fragments  runs.Assembler
}

// thread is one conversation with its lock and its timer.
type thread struct {
	desk *desk
	id   string

	mu           sync.Mutex
	conversation *runs.Conversation
	bytes        int
	timer        *time.Timer
	wakeAt       time.Time
}

func newDesk(b *book, agent agents.ID) *desk {
	d := &desk{book: b, agent: agent, threads: map[string]*thread{}, busy: map[*thread]struct{}{}, ledger: runs.NewLedger(), seqFloor: b.seqFloor}
	d.adopt(drafts, runs.NewConversation(d.key(drafts), 0, b.timeouts.Timeouts))
	return d
}

func (d *desk) key(conversation string) journal.Key {
	return journal.Key{Agent: d.agent, Conversation: conversation}
}

func (d *desk) adopt(id string, c *runs.Conversation) *thread {
	t := &thread{desk: d, id: id, conversation: c, bytes: c.Bytes()}
	d.threads[id] = t
	d.bytes.Add(int64(t.bytes))
	for _, runID := range c.RunIDs() {
		d.byRun.Store(runID, t)
	}
	if c.Busy() {
		d.busy[t] = struct{}{}
	}
	return t
}

func (d *desk) restore(key journal.Key, stream *journal.Stream) error {
	c, err := runs.Restore(key, stream, d.book.timeouts.Timeouts)
	if err != nil {
		return err
	}
	if d.adopt(key.Conversation, c); key.Conversation != drafts {
		return nil
	}
	d.seqFloor = max(d.seqFloor, stream.EvictedThrough)
	return d.ledger.Restore(stream.Records)
}

func (d *desk) threadOf(runID string) *thread {
	t, _ := d.byRun.Load(runID)
	found, _ := t.(*thread)
	return found
}

// apply takes a step. The caller holds t.mu until it has queued the outcome.
func (t *thread) apply(in runs.Input, now time.Time) runs.Outcome {
	out := t.conversation.Apply(in, now)
	bytes := t.conversation.Bytes()
	t.desk.bytes.Add(int64(bytes - t.bytes))
	t.bytes = bytes
	if !out.WakeAt.Equal(t.wakeAt) {
		t.stopTimer()
		if t.wakeAt = out.WakeAt; !t.wakeAt.IsZero() {
			t.timer = time.AfterFunc(t.wakeAt.Sub(now), t.tick)
		}
	}
	return out
}

func (t *thread) stopTimer() {
	if t.timer != nil {
		t.timer.Stop()
	}
	t.timer, t.wakeAt = nil, time.Time{}
}

func (t *thread) tick() {
	t.desk.applyTo(t, runs.Tick{Online: t.desk.book.agents.Online(t.desk.agent)})
}

func (d *desk) stopTimers() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, t := range d.threads {
		t.mu.Lock()
		t.stopTimer()
		t.mu.Unlock()
	}
}

// applyTo takes a step that nobody waits for. While the journal fails it is
// dropped: timers start again, and agents repeat their reports.
func (d *desk) applyTo(t *thread, in runs.Input) {
	_ = d.change(func(s *step) error {
		if d.threads[t.id] == t {
			s.apply(t, in)
		}
		return nil
	})
}

func (d *desk) applyToBusy(in runs.Input) {
	d.mu.Lock()
	busy := make([]*thread, 0, len(d.busy))
	for t := range d.busy {
		busy = append(busy, t)
	}
	d.mu.Unlock()
	for _, t := range busy {
		d.applyTo(t, in)
	}
}
