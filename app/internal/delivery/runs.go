package delivery

import (
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// UpdatesFor is how long a command's sender hears what became of it. It covers the longest startup watchdog.
const UpdatesFor = 2 * time.Minute

// Step is what a commit has for those who follow one conversation.
type Step struct {
	routing.Committed
	Updates  []runs.Update
	Unlogged []byte
	// Opens means that the conversation's window has nothing before Events, and Erased that the conversation is forgotten.
	Opens, Erased bool
}

// Reveal takes a step that the journal has stored to the clients of every link. For one agent, one goroutine calls it at a time.
func (h *Hub) Reveal(agent agents.ID, epoch string, out *runs.Outcome) {
	change := &out.Change
	step := Step{Updates: out.Updates, Unlogged: out.Unlogged, Erased: change.Erase, Committed: routing.Committed{
		Key: journal.Key{Agent: agent, Conversation: change.Conversation}, Epoch: epoch, Events: change.Events, Notes: out.Notes, Unseen: out.Unseen,
	}}
	// An agent or a viewer that hears of this step may ask at once which runs are current.
	for _, activity := range out.Activities {
		if m := h.RetainActivity(agent, activity); m != nil && !activity.Minor {
			h.Broadcast(m)
		}
	}
	defer h.List(agent, out.Entries) // after the events that they tell of
	if len(step.Events)+len(step.Unseen)+len(step.Updates)+len(step.Unlogged) == 0 && !step.Erased {
		return
	}
	if h.AwaitRouter(); h.peers == nil {
		h.Show(&step, true)
		return
	}
	shared := step
	shared.Opens = len(step.Events) > 0 && step.Events[0].Seq == change.EvictedThrough+1
	h.peers.Reveal(&shared)
}

// AwaitRouter waits while the router is far behind. The caller must hold no lock.
func (h *Hub) AwaitRouter() {
	if h.router != nil {
		h.router.awaitRoom()
	}
}

// Show gives a step to this hub's viewers and its router, which gets only the updates unless routed. It never waits.
func (h *Hub) Show(step *Step, routed bool) {
	for _, update := range step.Updates {
		h.Publish(Topic{Agent: step.Agent, RunID: update.RunID}, &ports.Message{Agent: step.Agent, Body: update})
	}
	events := step.Events
	if step.Unlogged != nil {
		events = append(events, journal.Event{Payload: step.Unlogged})
	}
	if len(events) > 0 {
		m := &ports.Message{Agent: step.Agent, Body: ports.ChatEvents{Conversation: step.Conversation, Events: events}}
		h.Publish(Topic{Agent: step.Agent, Conversation: step.Conversation}, m)
	}
	committed := step.Committed
	if !routed {
		committed = routing.Committed{Key: step.Key}
	}
	if h.router != nil && len(committed.Events)+len(committed.Unseen)+len(step.Updates) > 0 {
		h.router.take(committed, step.Updates)
	}
}

// Follow gives a viewer what it has missed of a conversation, and from then on every event.
func (h *Hub) Follow(to ports.Caller, up runs.CatchUp) {
	if to.Viewer.Send(&ports.Message{Agent: to.Agent, RequestID: to.RequestID, Body: up}) == nil {
		h.Subscribe(to.Viewer, Topic{Agent: to.Agent, Conversation: up.Conversation})
	}
}

// Confirm gives the sender of a command its receipt, and from then on the run's updates.
func (h *Hub) Confirm(to ports.Caller, accepted ports.ChatAccepted) {
	_ = to.Viewer.Send(&ports.Message{Agent: to.Agent, RequestID: to.RequestID, Body: accepted})
	if accepted.Update != nil {
		_ = to.Viewer.Send(&ports.Message{Agent: to.Agent, Body: *accepted.Update})
	}
	topic := Topic{Agent: to.Agent, RunID: accepted.RunID}
	h.Subscribe(to.Viewer, topic)
	time.AfterFunc(UpdatesFor, func() { h.Unsubscribe(to.Viewer, topic) })
}

// RetainActivity keeps a conversation's current run for later viewers, and returns the news for present ones, if any.
// A hidden run shows as none, which is news only if it has displaced another.
func (h *Hub) RetainActivity(agent agents.ID, activity runs.Activity) *ports.Message {
	slot := Slot{Agent: agent, Kind: SlotActivity, Name: activity.Conversation}
	if activity.Hidden {
		if h.In(slot) == nil {
			return nil
		}
		activity = over(activity)
	}
	m := &ports.Message{Agent: agent, Body: activity}
	if activity.RunID == "" {
		h.Retain(slot, nil)
	} else {
		h.Retain(slot, m)
	}
	return m
}

// over is a conversation's activity without its run.
func over(a runs.Activity) runs.Activity {
	return runs.Activity{Conversation: a.Conversation, Workdir: a.Workdir, UpdatedAt: a.UpdatedAt}
}

// Refill takes a conversation that a restart interrupted, before any of its steps is revealed.
// Peers know better what the router has missed.
func (h *Hub) Refill(backlog runs.Backlog) {
	if h.router != nil && h.peers == nil {
		h.router.Do(func(d *routing.Dispatcher, now time.Time) { d.Refill(backlog, now) })
	}
}
