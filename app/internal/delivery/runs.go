package delivery

import (
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// Reveal takes a step that the journal has stored to the clients of every link. One goroutine calls it at a time.
func (h *Hub) Reveal(agent agents.ID, epoch string, out *runs.Outcome) {
	conversation, events := out.Change.Conversation, out.Change.Events
	if out.Unlogged != nil {
		events = append(events, journal.Event{Payload: out.Unlogged})
	}
	for _, update := range out.Updates {
		h.Publish(Topic{Agent: agent, RunID: update.RunID}, &ports.Message{Agent: agent, Body: update})
	}
	// An agent or a viewer that hears of this step may ask at once which runs are current.
	for _, activity := range out.Activities {
		if m := h.RetainActivity(agent, activity); m != nil && !activity.Minor {
			h.Broadcast(m)
		}
	}
	if len(events) > 0 {
		m := &ports.Message{Agent: agent, Body: ports.ChatEvents{Conversation: conversation, Events: events}}
		h.Publish(Topic{Agent: agent, Conversation: conversation}, m)
	}
	h.List(agent, out.Entries)
	if h.router != nil && len(out.Change.Events)+len(out.Unseen)+len(out.Updates) > 0 {
		key := journal.Key{Agent: agent, Conversation: conversation}
		h.router.take(routing.Committed{Key: key, Epoch: epoch, Events: out.Change.Events, Notes: out.Notes, Unseen: out.Unseen}, out.Updates)
	}
}

// RetainActivity keeps a conversation's current run for later viewers, and returns the news for present ones, if any.
// A hidden run shows as none, which is news only if it has displaced another.
func (h *Hub) RetainActivity(agent agents.ID, activity runs.Activity) *ports.Message {
	slot := Slot{Agent: agent, Kind: SlotActivity, Name: activity.Conversation}
	h.mu.Lock()
	defer h.mu.Unlock()
	if activity.Hidden {
		if h.retained[slot] == nil {
			return nil
		}
		activity = runs.Activity{Conversation: activity.Conversation, Workdir: activity.Workdir, UpdatedAt: activity.UpdatedAt}
	}
	m := &ports.Message{Agent: agent, Body: activity}
	if h.retained[slot] = m; activity.RunID == "" {
		delete(h.retained, slot)
	}
	return m
}

// Refill takes a conversation that a restart interrupted, before any of its steps is revealed.
func (h *Hub) Refill(backlog runs.Backlog) {
	if h.router != nil {
		h.router.Do(func(d *routing.Dispatcher, now time.Time) { d.Refill(backlog, now) })
	}
}
