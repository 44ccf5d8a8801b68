package cluster

import (
	"context"
	"errors"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// seatAbsent gives a registered agent that has never connected a lease, so that a prompt can wait for it.
// If that fails the prompt is refused as for any offline agent, and its sender tries again.
func (n Chat) seatAbsent(ctx context.Context, agent agents.ID) {
	if s := n.seat(agent); s != nil && s.hasLease() {
		return
	}
	if registered, _ := n.local.Absence.Registered(ctx, agent); registered {
		_ = n.seatFor(agent).adopt(ctx)
	}
}

func (s *seat) hasLease() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lease.Term != 0
}

// Inbox is chat's.
func (n Chat) Inbox() []*ports.Message { return n.Hub.Retained(delivery.SlotInbox) }

// Withdraw is chat's.
func (n Chat) Withdraw(agent agents.ID, runID string) error {
	err := n.insist(n.ctx, agent, func(r route) error { return r.ask(n.ctx, withdraw{runID}, ignore) })
	if errors.Is(err, errNoLease) {
		return runs.ErrNotWaiting
	}
	return err
}

type withdraw struct{ RunID string }

func (q withdraw) answer(c *call) error { return c.chat.Withdraw(c.agent, q.RunID) }

// Seen is chat's. If it is lost, the cost is a notification of what was seen.
func (n Chat) Seen(agent agents.ID, news runs.Seen) { lookUp[any](n, agent, seen{news}) }

type seen struct{ Seen runs.Seen }

func (q seen) answer(c *call) error {
	c.chat.Seen(c.agent, q.Seen)
	return nil
}

// Deleted is chat's.
func (n Chat) Deleted(agent agents.ID, conversation string) {
	n.fromAgent(agent, func(c *chat.Service) { c.Deleted(agent, conversation) })
}
