package delivery

import (
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

const (
	// shardCount spreads the topics, so that conversations do not share one lock.
	shardCount       = 32
	maxSubscriptions = 1024 // of one viewer
)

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

func (h *Hub) leaveTopics(viewer ports.Outbox) {
	h.topics.each(func(s *shard) {
		for topic := range s.index.Topics(viewer) {
			h.remove(s, viewer, topic)
		}
	})
}

func (h *Hub) remove(s *shard, viewer ports.Outbox, topic Topic) {
	had := s.index.Has(viewer, topic)
	if s.index.Remove(viewer, topic); had && len(s.index.Viewers(topic)) == 0 {
		h.reportFollowed(topic, false)
	}
}

func (h *Hub) reportFollowed(topic Topic, followed bool) {
	if h.peers != nil && topic.Conversation != "" {
		h.peers.Followed(topic, followed)
	}
}

// Subscribe makes a viewer follow a topic.
func (h *Hub) Subscribe(viewer ports.Outbox, topic Topic) {
	s := h.topics.lock(topic)
	defer s.mu.Unlock()
	if len(s.index.Viewers(topic)) == 0 {
		h.reportFollowed(topic, true)
	}
	s.index.Add(viewer, topic)
}

// Unsubscribe ends that. Nothing of the topic is queued for the viewer afterwards.
func (h *Hub) Unsubscribe(viewer ports.Outbox, topic Topic) {
	s := h.topics.lock(topic)
	defer s.mu.Unlock()
	h.remove(s, viewer, topic)
}

// RoomFor refuses a viewer that follows as many other conversations as one may.
func (h *Hub) RoomFor(viewer ports.Outbox, topic Topic) error {
	others := 0
	h.topics.each(func(s *shard) {
		for followed := range s.index.Topics(viewer) {
			if followed != topic && followed.Conversation != "" {
				others++
			}
		}
	})
	if others >= maxSubscriptions {
		return fmt.Errorf("a link can follow at most %d conversations", maxSubscriptions)
	}
	return nil
}

// Publish sends m to a topic's viewers. One that has no room is told to subscribe again.
func (h *Hub) Publish(topic Topic, m *ports.Message) {
	s := h.topics.lock(topic)
	defer s.mu.Unlock()
	for viewer := range s.index.Viewers(topic) {
		if err := viewer.Send(m); errors.Is(err, ports.ErrFull) {
			h.reset(s, viewer, topic)
		}
	}
}

func (h *Hub) reset(s *shard, viewer ports.Outbox, topic Topic) {
	h.remove(s, viewer, topic)
	_ = viewer.Send(&ports.Message{Agent: topic.Agent, Body: ports.ChatReset{Conversation: topic.Conversation}})
}
