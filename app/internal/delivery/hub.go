// Package delivery takes events to the clients of every link: to all who have the
// scope, or to those who follow a topic or a session. It never waits for one. Package
// routing has the rules. A Hub and its Router are safe for concurrent use.
package delivery

import (
	"cmp"
	"slices"
	"sync"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

// Hub knows every viewer, and the latest state that a new one must be told.
type Hub struct {
	topics topics
	router *Router // fixed before the first viewer; nil if only protobuf links are served
	peers  Peers   // likewise; nil if the gateway is alone

	mu       sync.RWMutex
	viewers  map[ports.Outbox]credentials.Grant
	retained map[Slot]*ports.Message
}

// Slot names one piece of retained state.
type Slot struct {
	Agent agents.ID
	Kind  SlotKind
	Name  string
}

// SlotKind orders the pieces of one agent in a snapshot.
type SlotKind uint8

// The kinds of retained state.
const (
	SlotTerminals SlotKind = iota
	SlotProcesses
	SlotStatus
	SlotTunnels
	SlotQueue
	SlotActivity
	SlotInbox // left out of a new viewer's snapshot
)

// NewHub returns a hub without viewers.
func NewHub() *Hub {
	return &Hub{topics: newTopics(), viewers: map[ports.Outbox]credentials.Grant{}, retained: map[Slot]*ports.Message{}}
}

// Join sends a viewer the retained state, and from then on every broadcast, as far as its grant allows.
func (h *Hub) Join(viewer ports.Outbox, grant credentials.Grant) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.viewers[viewer] = grant
	_ = viewer.Send(&ports.Message{Body: admitted(grant, h.snapshot(func(s Slot) bool { return s.Kind != SlotInbox }))})
}

// Leave forgets a viewer and its subscriptions.
func (h *Hub) Leave(viewer ports.Outbox) {
	h.mu.Lock()
	delete(h.viewers, viewer)
	h.mu.Unlock()
	h.leaveTopics(viewer)
}

// Broadcast sends m to every viewer that may see it. One that has no room is closed by its outbox, and starts afresh.
func (h *Hub) Broadcast(m *ports.Message) {
	h.tell(News{Slot: Slot{Agent: m.Agent}, Message: m, Broadcast: true})
}

// Retain keeps m for later viewers; nil empties the slot. Retain first and
// broadcast second, and a viewer that joins in between misses nothing.
func (h *Hub) Retain(slot Slot, m *ports.Message) { h.tell(News{Slot: slot, Message: m, Retain: true}) }

// Announce retains m and broadcasts it.
func (h *Hub) Announce(slot Slot, m *ports.Message) {
	h.tell(News{Slot: slot, Message: m, Retain: true, Broadcast: true})
}

// Forget drops all that is retained of an agent.
func (h *Hub) Forget(agent agents.ID) { h.tell(News{Slot: Slot{Agent: agent}, Forget: true}) }

// Hear applies news to this hub alone.
func (h *Hub) Hear(news News) {
	if news.Forget {
		h.Withdraw(news.Slot.Agent)
	}
	if news.Retain {
		h.retain(news.Slot, news.Message)
	}
	if news.Broadcast {
		h.broadcast(news.Message)
	}
}

func (h *Hub) broadcast(m *ports.Message) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for viewer, grant := range h.viewers {
		if admits(grant, m) {
			_ = viewer.Send(m)
		}
	}
}

func (h *Hub) retain(slot Slot, m *ports.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m == nil {
		delete(h.retained, slot)
	} else {
		h.retained[slot] = m
	}
}

// Retained lists the state of one kind, by agent and name.
func (h *Hub) Retained(kind SlotKind) []*ports.Message {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.snapshot(func(s Slot) bool { return s.Kind == kind })
}

func (h *Hub) snapshot(wanted func(Slot) bool) (messages ports.Snapshot) {
	for _, slot := range h.slots(wanted) {
		messages = append(messages, h.retained[slot])
	}
	return messages
}

func (h *Hub) slots(wanted func(Slot) bool) (slots []Slot) {
	for slot := range h.retained {
		if wanted(slot) {
			slots = append(slots, slot)
		}
	}
	slices.SortFunc(slots, func(a, b Slot) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return slots
}
