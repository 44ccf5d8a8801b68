package chat

import (
	"slices"
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
)

// Notes describes the runs of a conversation, oldest first. Like Find, it can be a moment ahead of the journal.
func (s *Service) Notes(agent agents.ID, conversation string) (notes []runs.Note) {
	_ = s.book.Load().read(journal.Key{Agent: agent, Conversation: conversation}, func(c *runs.Conversation) error {
		notes = c.Notes()
		return nil
	})
	return notes
}

// Find returns the receipt of the command with an idempotency key.
func (s *Service) Find(agent agents.ID, key string) (runs.Receipt, bool) {
	d := s.book.Load().find(agent)
	if d == nil {
		return runs.Receipt{}, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.ledger.Find(key)
}

// Locate describes a run that the gateway still remembers, and names its conversation, if it has one yet.
func (s *Service) Locate(agent agents.ID, runID string) (note runs.Note, conversation string, known bool) {
	d := s.book.Load().find(agent)
	if d == nil {
		return note, "", false
	}
	d.mu.Lock() // keeps a draft from moving
	defer d.mu.Unlock()
	t := d.threadOf(runID)
	if t == nil {
		return note, "", false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	notes := t.conversation.Notes()
	i := slices.IndexFunc(notes, func(n runs.Note) bool { return n.RunID == runID })
	if i < 0 {
		return note, "", false
	}
	return notes[i], t.id, true
}

// Conversation returns the id of a conversation that the gateway has seen, given in any letter case, or "".
func (s *Service) Conversation(agent agents.ID, name string) string {
	d := s.book.Load().find(agent)
	if d == nil {
		return ""
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.threads[name] != nil {
		return name
	}
	for id := range d.threads {
		if strings.EqualFold(id, name) {
			return id
		}
	}
	return ""
}

// Backlog calls then with a conversation as it is once all of it has been revealed, and before anything later is. then must not wait.
func (s *Service) Backlog(key journal.Key, then func(runs.Backlog)) error {
	b := s.book.Load()
	var backlog runs.Backlog
	return await(func(done func(error)) error {
		return b.read(key, func(c *runs.Conversation) error {
			backlog = c.Backlog(b.epoch)
			return s.queue.add(b, entry{agent: key.Agent, done: done})
		})
	}, func() { then(backlog) })
}

// After calls then once all that the agent has sent so far is revealed, or has failed. then must not wait.
func (s *Service) After(agent agents.ID, then func()) {
	if s.queue.add(s.book.Load(), entry{agent: agent, done: func(error) { then() }}) != nil {
		then()
	}
}

// refill tells delivery of the inbox, and of the conversations with runs that are open, or that were given up and may return.
func (b *book) refill() {
	b.eachDesk(func(d *desk) {
		for _, t := range d.threads {
			if b.hub.List(d.agent, t.conversation.Entries()); t.conversation.Unsettled() {
				b.hub.Refill(t.conversation.Backlog(b.epoch))
			}
		}
	})
}
