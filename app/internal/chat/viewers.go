package chat

import (
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

// Subscribe sends a viewer what it has missed and then every event, with no
// gap between them. It stores nothing, so it works while the journal fails.
func (s *Service) Subscribe(from ports.Caller, conversation string, cursor subscriptions.Cursor) error {
	topic := delivery.Topic{Agent: from.Agent, Conversation: conversation}
	if err := s.hub.RoomFor(from.Viewer, topic); err != nil {
		return err
	}
	return s.CatchUp(journal.Key{Agent: from.Agent, Conversation: conversation}, cursor, func(up runs.CatchUp) { s.hub.Follow(from, up) })
}

// CatchUp calls then with what follows a cursor, once all of it has been revealed and before anything later is. then must not wait.
func (s *Service) CatchUp(key journal.Key, cursor subscriptions.Cursor, then func(runs.CatchUp)) error {
	return look(s, key, func(c *runs.Conversation, epoch string) runs.CatchUp { return c.CatchUp(cursor, epoch) }, then)
}

// Unsubscribe ends a subscription, if it exists.
func (s *Service) Unsubscribe(from ports.Caller, conversation string) {
	s.hub.Unsubscribe(from.Viewer, delivery.Topic{Agent: from.Agent, Conversation: conversation})
}

// Activities lists the current runs of all agents. Each body is a runs.Activity.
func (s *Service) Activities() []*ports.Message { return s.hub.Retained(delivery.SlotActivity) }
