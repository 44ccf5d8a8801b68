package cluster

import (
	"context"
	"errors"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
)

// lookUp returns the zero value if the agent's node does not answer at once, since the router may be waiting.
func lookUp[T any](n Chat, agent agents.ID, q question) T {
	ctx, cancel := context.WithTimeout(n.ctx, lookupTimeout)
	defer cancel()
	r := n.route(agent)
	if r.peer != nil {
		defer n.Router.LiftLimit()()
	}
	result, _ := fetch[T](ctx, r, q)
	return result
}

// Find is chat's.
func (n Chat) Find(agent agents.ID, key string) (receipt runs.Receipt, found bool) {
	if key != "" {
		receipt = lookUp[runs.Receipt](n, agent, find{key})
	}
	return receipt, receipt.RunID != ""
}

type find struct{ Key string }

func (q find) answer(c *call) error {
	receipt, _ := c.chat.Find(c.agent, q.Key)
	c.reply(receipt)
	return nil
}

// Locate is chat's.
func (n Chat) Locate(agent agents.ID, runID string) (note runs.Note, conversation string, known bool) {
	var at location
	if runID != "" {
		at = lookUp[location](n, agent, locate{runID})
	}
	return at.Note, at.Conversation, at.Known
}

type (
	locate   struct{ RunID string }
	location struct {
		Note         runs.Note
		Conversation string
		Known        bool
	}
)

func (q locate) answer(c *call) error {
	var at location
	at.Note, at.Conversation, at.Known = c.chat.Locate(c.agent, q.RunID)
	c.reply(at)
	return nil
}

// Notes is chat's.
func (n Chat) Notes(agent agents.ID, conversation string) []runs.Note {
	return lookUp[[]runs.Note](n, agent, notes{conversation})
}

type notes struct{ Conversation string }

func (q notes) answer(c *call) error {
	c.reply(c.chat.Notes(c.agent, q.Conversation))
	return nil
}

// Conversation is chat's.
func (n Chat) Conversation(agent agents.ID, given string) string {
	return lookUp[string](n, agent, name{given})
}

type name struct{ Given string }

func (q name) answer(c *call) error {
	c.reply(c.chat.Conversation(c.agent, q.Given))
	return nil
}

// Sessions is the part of the sessions that nodes must agree on.
type Sessions struct{ *Node }

// Reach is session.Peers'.
func (n Sessions) Reach(ctx context.Context, agent agents.ID) error {
	err := n.insist(ctx, agent, func(r route) error { return r.ask(ctx, find{}, ignore) })
	if errors.Is(err, errNoLease) { // there is nothing to look up
		return nil
	}
	return err
}

// Take is session.Turns', kept by the agent's node.
func (n Sessions) Take(ctx context.Context, key sessions.Key) (release func(), err error) {
	if Agents(n).Online(key.Agent) && !n.route(key.Agent).found() { // it is between nodes
		if err := n.Reach(ctx, key.Agent); err != nil {
			return nil, err
		}
	}
	p := n.route(key.Agent).peer
	if p == nil {
		return n.turns.Take(ctx, key)
	}
	return p.hold(ctx, p.calls.newID(), key.Agent, turn{key})
}

type turn struct{ Key sessions.Key }

func (q turn) answer(c *call) error {
	release, err := c.node.turns.Take(c.ctx, q.Key)
	if err == nil {
		c.keep(nil, release)
	}
	return err
}

// Patched is session.Peers'.
func (n Sessions) Patched(key sessions.Key) { n.sendToAll(sessionPatched{key}) }

type sessionPatched struct{ Key sessions.Key }

func (m sessionPatched) arrive(p *peer) { p.node.local.Sessions.Reload(m.Key) }

// Changed is session's, on every node that follows the conversation.
func (n Sessions) Changed(agent agents.ID, change sessions.Change) {
	n.local.Sessions.Changed(agent, change)
	Chat(n).After(agent, func() {
		n.mu.RLock()
		defer n.mu.RUnlock()
		for p := range n.peers {
			if n.wanted(p, journal.Key{Agent: agent, Conversation: change.ID}) {
				p.send(sessionChanged{agent, change})
			}
		}
	})
}

type sessionChanged struct {
	Agent  agents.ID
	Change sessions.Change
}

func (m sessionChanged) arrive(p *peer) { p.node.local.Sessions.Changed(m.Agent, m.Change) }
