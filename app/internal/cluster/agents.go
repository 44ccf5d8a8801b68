package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	policy "github.com/patchbay/patchbay/domain/relay"
	"github.com/patchbay/patchbay/ports"
)

// Agents is the presence of all agents and the relay to them, on whichever node.
type Agents struct{ *Node }

// AdmitAgent is the directory's for an agent's main link. It also brings the agent's conversations to this node.
func (n Agents) AdmitAgent(ctx context.Context, agent agents.ID, token string, link ports.Outbox) (release func(), err error) {
	if release, err = n.local.Directory.AdmitAgent(ctx, agent, token, link); err != nil {
		return nil, err
	}
	if err := n.seatFor(agent).claim(ctx); err != nil {
		release()
		return nil, fmt.Errorf("take the conversations of %s: %w", agent, err)
	}
	return release, nil
}

// Status is presence's, at most a second old.
func (n Agents) Status(agent agents.ID) agents.Status {
	if m := n.Hub.In(delivery.Slot{Agent: agent, Kind: delivery.SlotStatus}); m != nil {
		return m.Body.(agents.Status)
	}
	return agents.Status{}
}

// Statuses is presence's.
func (n Agents) Statuses() []agents.Status {
	statuses := []agents.Status{}
	for _, m := range n.Hub.Retained(delivery.SlotStatus) {
		statuses = append(statuses, m.Body.(agents.Status))
	}
	return statuses
}

// Online is presence's.
func (n Agents) Online(agent agents.ID) bool { return n.Status(agent).Online }

// Call is presence's, for a ports.Request of the gateway's own.
func (n Agents) Call(ctx context.Context, agent agents.ID, id string, body any, timeout time.Duration) (ports.Reply, error) {
	p := n.route(agent)
	if p.peer == nil {
		return n.Presence.Call(ctx, agent, id, body, timeout)
	}
	reply, err := fetch[ports.Reply](ctx, p, callAgent{id, body.(ports.Request).Envelope, timeout})
	return reply, asOffline(err)
}

type callAgent struct {
	ID       string
	Envelope []byte
	Timeout  time.Duration
}

func (q callAgent) answer(c *call) error {
	reply, err := c.node.Presence.Call(c.ctx, c.agent, q.ID, ports.Request{Envelope: q.Envelope}, q.Timeout)
	if err == nil {
		c.reply(reply)
	}
	return err
}

// Forward is the relay's. The agent's node knows the gates; the rest of the policy is checked here.
func (n Agents) Forward(ctx context.Context, from ports.Caller, request policy.Request, envelope []byte, answer func(ports.Reply, error)) {
	const allOpen = ^agents.Gates(0)
	if err := policy.Check(request, from.Grant.Scopes, allOpen, allOpen); err != nil {
		answer(ports.Reply{}, err)
		return
	}
	request.Fields = nil
	go func() {
		reply, err := fetch[ports.Reply](ctx, n.route(from.Agent), forward{from.RequestID, from.Grant, request, envelope})
		answer(reply, asOffline(err))
	}()
}

type forward struct {
	RequestID string
	Grant     credentials.Grant
	Request   policy.Request
	Envelope  []byte
}

func (q forward) answer(c *call) error {
	reply, err := presence.AwaitReply(func(then func(ports.Reply, error)) {
		c.node.local.Relay.Forward(c.ctx, ports.Caller{RequestID: q.RequestID, Agent: c.agent, Grant: q.Grant}, q.Request, q.Envelope, then)
	})
	if err == nil {
		c.reply(reply)
	}
	return err
}

// Delete is presence's.
func (n Agents) Delete(agent agents.ID) {
	err := n.insist(n.ctx, agent, func(r route) error { return r.ask(n.ctx, deleteAgent{}, ignore) })
	if passing(err) {
		n.Log.Warn("a deleted agent's node was not reached; the agent is shut out, but may stay listed as offline", "agent_id", agent)
	}
}

type deleteAgent struct{}

func (deleteAgent) answer(c *call) error {
	c.node.Presence.Delete(c.agent)
	return nil
}
