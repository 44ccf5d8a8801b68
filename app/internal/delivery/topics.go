package delivery

import (
	"errors"
	"hash/maphash"
	"sync"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

// shardCount spreads the topics, so that conversations do not share one lock.
const shardCount = 32

// Topic is a conversation's events or, with a RunID instead, the updates of one command.
type Topic struct {
	Agent        agents.ID
	Conversation string
	RunID        string
}

type topics struct {
	seed   maphash.Seed
	shards *[shardCount]shard
}

type shard struct {
	mu    sync.Mutex
	index subscriptions.Index[ports.Outbox, Topic]
}

func newTopics() topics { return topics{maphash.MakeSeed(), new([shardCount]shard)} }

// lock returns the topic's shard, locked.
func (t topics) lock(topic Topic) *shard {
	s := &t.shards[maphash.Comparable(t.seed, topic)%shardCount]
	s.mu.Lock()
	return s
}

func (t topics) each(visit func(*shard)) {
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		visit(s)
		s.mu.Unlock()
	}
}

func (t topics) leave(viewer ports.Outbox) {
	t.each(func(s *shard) { s.index.RemoveViewer(viewer) })
}

// Subscribe makes a viewer follow a topic.
func (h *Hub) Subscribe(viewer ports.Outbox, topic Topic) {
	s := h.topics.lock(topic)
	defer s.mu.Unlock()
	s.index.Add(viewer, topic)
}

// Unsubscribe ends that. Nothing of the topic is queued for the viewer afterwards.
func (h *Hub) Unsubscribe(viewer ports.Outbox, topic Topic) {
	s := h.topics.lock(topic)
	defer s.mu.Unlock()
	s.index.Remove(viewer, topic)
}

// OtherConversations counts the conversations that a viewer follows besides topic.
func (h *Hub) OtherConversations(viewer ports.Outbox, topic Topic) (n int) {
	h.topics.each(func(s *shard) {
		for followed := range s.index.Topics(viewer) {
			if followed != topic && followed.Conversation != "" {
				n++
			}
		}
	})
	return n
}

// Publish sends m to a topic's viewers. One that has no room is told to subscribe again.
func (h *Hub) Publish(topic Topic, m *ports.Message) {
	s := h.topics.lock(topic)
	defer s.mu.Unlock()
	for viewer := range s.index.Viewers(topic) {
		if err := viewer.Send(m); errors.Is(err, ports.ErrFull) {
			s.index.Remove(viewer, topic)
			_ = viewer.Send(&ports.Message{Agent: topic.Agent, Body: ports.ChatReset{Conversation: topic.Conversation}})
		}
	}
}
