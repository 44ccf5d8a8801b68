package chat

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
)

// book is all of chat in memory: the journal's contents, plus what waits to be committed.
type book struct {
	*Service
	epoch    string
	seqFloor int64

	adding sync.Mutex // held to add a desk, or to rely on there being none
	desks  sync.Map   // agents.ID → *desk

	refused atomic.Pointer[error] // why it takes no changes
	// abandoned means that it cannot be read either. Only Run's goroutine sets it, under the queue's lock.
	abandoned bool
}

func (s *Service) readBook(ctx context.Context) (*book, error) {
	contents, err := s.journal.Load(ctx)
	if err != nil {
		return nil, err
	}
	b := &book{Service: s, epoch: contents.Epoch, seqFloor: contents.SeqFloor}
	for key, stream := range contents.Streams {
		if err := b.desk(key.Agent).restore(key, stream); err != nil {
			return nil, fmt.Errorf("conversation %q of %s: %w", key.Conversation, key.Agent, err)
		}
	}
	return b, nil
}

// open starts the book's timers, and lets it take changes.
func (b *book) open() {
	b.eachDesk(func(d *desk) {
		d.mu.Lock()
		defer d.mu.Unlock()
		for _, t := range d.threads {
			t.mu.Lock()
			if t.conversation.Busy() || t.conversation.OwesAlert() {
				t.apply(runs.Restarted{}, time.Now())
			}
			if activity, ok := t.conversation.Activity(); ok {
				b.hub.RetainActivity(d.agent, activity)
			}
			t.mu.Unlock()
		}
	})
	b.refused.Store(nil)
}

func (b *book) refuse(cause error) { b.refused.Store(&cause) }

// refusal is nil while the book takes changes.
func (b *book) refusal() error {
	if cause := b.refused.Load(); cause != nil {
		return *cause
	}
	return nil
}

func (b *book) find(agent agents.ID) *desk {
	d, _ := b.desks.Load(agent)
	found, _ := d.(*desk)
	return found
}

// desk finds or adds. Only an agent's own connection may cause one to be added.
func (b *book) desk(agent agents.ID) *desk {
	if d := b.find(agent); d != nil {
		return d
	}
	b.adding.Lock()
	defer b.adding.Unlock()
	d, _ := b.desks.LoadOrStore(agent, newDesk(b, agent))
	return d.(*desk)
}

func (b *book) eachDesk(visit func(*desk)) {
	b.desks.Range(func(_, d any) bool {
		visit(d.(*desk))
		return true
	})
}

// read calls look with a conversation, or an empty stand-in, and no change can
// be queued for that conversation until look returns.
func (b *book) read(key journal.Key, look func(*runs.Conversation) error) error {
	b.adding.Lock()
	d := b.find(key.Agent)
	if d == nil {
		defer b.adding.Unlock()
		return look(runs.NewConversation(key, b.seqFloor, b.timeouts.Timeouts))
	}
	b.adding.Unlock()

	d.mu.Lock()
	defer d.mu.Unlock()
	t := d.threads[key.Conversation]
	if t == nil {
		return look(runs.NewConversation(key, d.seqFloor, b.timeouts.Timeouts))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return look(t.conversation)
}
