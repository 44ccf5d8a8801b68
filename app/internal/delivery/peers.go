package delivery

import (
	"maps"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// Peers stands between the use cases and a hub whose gateway is one of several. It passes what
// they say to every hub that needs it, this one included, through Hear and Show. Only Settle waits.
type Peers interface {
	Share(News)
	Reveal(*Step)
	// Followed says that a conversation has its first viewer, or has lost its last. It must not call the hub.
	Followed(topic Topic, followed bool)
	// Listened says which conversations the router's clients can hear.
	Listened(routing.Interest)
	// Settle waits a little for the router to learn of their runs under way.
	Settle()
}

// UsePeers must be called before the hub is used.
func (h *Hub) UsePeers(peers Peers) { h.peers = peers }

// News is a change to what all viewers know of an agent.
type News struct {
	Slot    Slot
	Message *ports.Message
	// Retain puts Message in Slot, or empties that if Message is nil. Forget empties all the agent's slots.
	Retain, Broadcast, Forget bool
}

func (h *Hub) tell(news News) {
	if h.peers != nil {
		h.peers.Share(news)
	} else {
		h.Hear(news)
	}
}

// Withdraw empties an agent's slots on this hub, and returns what they held.
func (h *Hub) Withdraw(agent agents.ID) []News {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.stateOf(agent)
	maps.DeleteFunc(h.retained, func(s Slot, _ *ports.Message) bool { return s.Agent == agent })
	return state
}

// StateOf is the news that would fill an agent's slots on another hub.
func (h *Hub) StateOf(agent agents.ID) []News {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.stateOf(agent)
}

func (h *Hub) stateOf(agent agents.ID) (state []News) {
	for _, slot := range h.slots(func(s Slot) bool { return s.Agent == agent }) {
		state = append(state, News{Slot: slot, Message: h.retained[slot], Retain: true})
	}
	return state
}

// Restate tells this hub's viewers all that it now retains of an agent, and which of the runs in withdrawn are over.
func (h *Hub) Restate(agent agents.ID, withdrawn []News) {
	for _, old := range withdrawn {
		if h.In(old.Slot) != nil {
			continue
		}
		switch was := old.Message.Body.(type) {
		case runs.Activity:
			h.broadcast(&ports.Message{Agent: agent, Body: over(was)})
		case runs.Entry:
			h.broadcast(&ports.Message{Agent: agent, Body: was.Removal()})
		}
	}
	for _, news := range h.StateOf(agent) {
		if nested, ok := news.Message.Body.(ports.Snapshot); ok {
			for _, m := range nested {
				h.broadcast(m)
			}
		} else {
			h.broadcast(news.Message)
		}
	}
}

// In returns what a slot holds, or nil.
func (h *Hub) In(slot Slot) *ports.Message {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.retained[slot]
}

// Reset tells a conversation's viewers to subscribe again.
func (h *Hub) Reset(topic Topic) {
	s := h.topics.lock(topic)
	defer s.mu.Unlock()
	for viewer := range s.index.Viewers(topic) {
		h.reset(s, viewer, topic)
	}
}

// Followed reports whether a topic has a viewer.
func (h *Hub) Followed(topic Topic) bool {
	s := h.topics.lock(topic)
	defer s.mu.Unlock()
	return len(s.index.Viewers(topic)) > 0
}
