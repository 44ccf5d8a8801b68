package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/domain/agents"
)

const (
	// patience is how long a chat request waits for an agent's conversations to have a node. It outlasts a lease.
	patience = leaseTTL + 3*time.Second
	// lookupTimeout bounds a question that others wait behind.
	lookupTimeout = 2 * time.Second
	retryPeriod   = 100 * time.Millisecond
)

// route is the way to an agent's node: its chat if that is this one, else the peer, else neither.
type route struct {
	seat *seat // nil for an agent without a lease
	chat *chat.Service
	peer *peer
}

func (n *Node) route(agent agents.ID) route {
	s := n.seat(agent)
	if s == nil {
		return route{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.route()
}

func (r route) found() bool { return r.chat != nil || r.peer != nil }

// ask puts a question to the agent's node. then runs in order with that agent's events, and must not wait.
func (r route) ask(ctx context.Context, q question, then func(result any) error) error {
	switch {
	case r.seat == nil:
		return errNoLease
	case r.peer != nil:
		return r.peer.ask(ctx, request{ID: r.peer.calls.newID(), Agent: r.seat.agent, Question: q}, then)
	case r.chat == nil:
		return errMoved
	}
	var refused error
	c := &call{ctx: ctx, node: r.seat.Node, agent: r.seat.agent, chat: r.chat, reply: func(result any) { refused = then(result) }}
	if err := c.serve(q); err != nil {
		return err
	}
	return refused
}

// fetch is ask for a result whose order does not matter.
func fetch[T any](ctx context.Context, r route, q question) (result T, err error) {
	err = r.ask(ctx, q, func(got any) error {
		result, _ = got.(T)
		return nil
	})
	return result, err
}

// insist tries until the agent has a node that answers. The attempt must be safe to repeat.
func (n *Node) insist(ctx context.Context, agent agents.ID, attempt func(route) error) error {
	for began := time.Now(); ; {
		err := attempt(n.route(agent))
		if !passing(err) || time.Since(began) > patience {
			return err
		}
		if !errors.Is(err, errOutOfStep) && n.Bus.Ready() != nil && n.heldElsewhere(agent) {
			return errLineDown
		}
		select {
		case <-time.After(retryPeriod):
		case <-ctx.Done():
			return ctx.Err()
		case <-n.ctx.Done():
			return err
		}
	}
}

func (n *Node) heldElsewhere(agent agents.ID) bool {
	s := n.seat(agent)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lease.Node != n.name && !s.lease.Vacant
}
