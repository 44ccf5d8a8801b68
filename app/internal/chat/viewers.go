package chat

import (
	"fmt"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

const maxSubscriptions = 1024 // of one viewer

// Subscribe sends a viewer what it has missed and then every event, with no
// gap between them. It stores nothing, so it works while the journal fails.
func (s *Service) Subscribe(from ports.Caller, conversation string, cursor subscriptions.Cursor) error {
	topic := delivery.Topic{Agent: from.Agent, Conversation: conversation}
	if s.hub.OtherConversations(from.Viewer, topic) >= maxSubscriptions {
		return fmt.Errorf("a link can follow at most %d conversations", maxSubscriptions)
	}
	b := s.book.Load()
	reply := &ports.Message{Agent: from.Agent, RequestID: from.RequestID}
	return await(func(done func(error)) error {
		return b.read(journal.Key{Agent: from.Agent, Conversation: conversation}, func(c *runs.Conversation) error {
			reply.Body = c.CatchUp(cursor, b.epoch)
			return s.queue.add(b, entry{agent: from.Agent, done: done})
		})
	}, func() {
		if from.Viewer.Send(reply) == nil {
			s.hub.Subscribe(from.Viewer, topic)
		}
	})
}

// Unsubscribe ends a subscription, if it exists.
func (s *Service) Unsubscribe(from ports.Caller, conversation string) {
	s.hub.Unsubscribe(from.Viewer, delivery.Topic{Agent: from.Agent, Conversation: conversation})
}

// Activities lists the current runs of all agents. Each body is a runs.Activity.
func (s *Service) Activities() []*ports.Message { return s.hub.Retained(delivery.SlotActivity) }
