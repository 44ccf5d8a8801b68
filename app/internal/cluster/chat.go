package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

// noEpoch is that of an agent that has never connected.
const noEpoch = "none"

// Chat is the chat of all agents, on whichever node.
type Chat struct{ *Node }

// Ready returns why commands are refused, if they are.
func (n Chat) Ready() error { return n.LeasesReady() }

// Prepare is chat's.
func (n Chat) Prepare(ctx context.Context, agent agents.ID) (agents.Status, error) {
	status, err := fetch[agents.Status](ctx, n.route(agent), prepare{})
	return status, asOffline(err)
}

type prepare struct{}

func (prepare) answer(c *call) error {
	status, err := c.chat.Prepare(c.ctx, c.agent)
	if err == nil {
		c.reply(status)
	}
	return err
}

// Submit is chat's. Its key makes it safe to put again to the agent's next node.
func (n Chat) Submit(ctx context.Context, from ports.Caller, command *runs.Command) error {
	if err := command.Normalise(); err != nil {
		return err
	}
	if command.Wait > 0 {
		n.seatAbsent(ctx, from.Agent)
	}
	return n.insist(ctx, from.Agent, func(r route) error {
		return r.ask(ctx, submit{command}, func(result any) error {
			accepted := result.(ports.ChatAccepted)
			r.seat.mu.Lock()
			defer r.seat.mu.Unlock()
			r.seat.feed.commands.add(accepted.Receipt, command.Audience.Session, time.Now())
			n.Hub.Confirm(from, accepted)
			return nil
		})
	})
}

type submit struct{ Command *runs.Command }

func (q submit) answer(c *call) error {
	return c.chat.Accept(context.WithoutCancel(c.ctx), c.agent, q.Command, func(accepted ports.ChatAccepted) { c.reply(accepted) })
}

// Cancel is chat's. It is put only once, since a second might stop the next run.
func (n Chat) Cancel(agent agents.ID, conversation, onlyRun string) (runID string, err error) {
	runID, err = fetch[string](n.ctx, n.route(agent), cancel{conversation, onlyRun})
	return runID, asOffline(err)
}

type cancel struct{ Conversation, OnlyRun string }

func (q cancel) answer(c *call) error {
	runID, err := c.chat.Cancel(c.agent, q.Conversation, q.OnlyRun)
	if err == nil {
		c.reply(runID)
	}
	return err
}

// Subscribe is chat's.
func (n Chat) Subscribe(from ports.Caller, conversation string, cursor subscriptions.Cursor) error {
	key := journal.Key{Agent: from.Agent, Conversation: conversation}
	if err := n.Hub.RoomFor(from.Viewer, topicOf(key)); err != nil {
		return err
	}
	// Wanted first, so that the events after the replay follow it on the line.
	n.want(topicOf(key), true)
	defer n.want(topicOf(key), false)
	// A node that has lost the lease and does not know it yet would take the viewer back in time.
	n.refresh(from.Agent)
	return n.insist(n.ctx, from.Agent, func(r route) error {
		if r.seat == nil {
			n.Hub.Follow(from, runs.NewConversation(key, 0, runs.Timeouts{}).CatchUp(cursor, noEpoch))
			if s := n.seat(from.Agent); s != nil { // its first events may have passed meanwhile
				n.Hub.Reset(topicOf(key))
			}
			return nil
		}
		return r.ask(n.ctx, catchUp{conversation, cursor}, func(result any) error {
			up := result.(runs.CatchUp)
			return r.seat.inStep(conversation, up.Epoch, up.LatestSeq, func() { n.Hub.Follow(from, up) })
		})
	})
}

type catchUp struct {
	Conversation string
	Cursor       subscriptions.Cursor
}

func (q catchUp) answer(c *call) error {
	return c.chat.CatchUp(journal.Key{Agent: c.agent, Conversation: q.Conversation}, q.Cursor, func(up runs.CatchUp) { c.reply(up) })
}

// Unsubscribe is chat's.
func (n Chat) Unsubscribe(from ports.Caller, conversation string) {
	n.Hub.Unsubscribe(from.Viewer, delivery.Topic{Agent: from.Agent, Conversation: conversation})
}

// Activities is chat's.
func (n Chat) Activities() []*ports.Message { return n.Hub.Retained(delivery.SlotActivity) }

// Backlog is chat's.
func (n Chat) Backlog(key journal.Key, then func(runs.Backlog)) error {
	err := n.insist(n.ctx, key.Agent, func(r route) error {
		return r.ask(n.ctx, backlog{key.Conversation}, func(result any) error {
			b := result.(runs.Backlog)
			return r.seat.inStep(key.Conversation, b.Epoch, b.LatestSeq(), func() { then(b) })
		})
	})
	if errors.Is(err, errNoLease) {
		then(runs.Backlog{Key: key, Epoch: noEpoch})
		return nil
	}
	return err
}

type backlog struct{ Conversation string }

func (q backlog) answer(c *call) error {
	return c.chat.Backlog(journal.Key{Agent: c.agent, Conversation: q.Conversation}, func(b runs.Backlog) { c.reply(b) })
}

// After is chat's. What comes from another node has waited there.
func (n Chat) After(agent agents.ID, then func()) {
	if local := n.route(agent).chat; local != nil {
		local.After(agent, then)
	} else {
		then()
	}
}

// fromAgent takes the input of an agent's link. One that has lost its lease sends it again on its next.
func (n Chat) fromAgent(agent agents.ID, take func(*chat.Service)) {
	if local := n.route(agent).chat; local != nil {
		take(local)
	} else {
		n.Presence.Drop(agent, closeMoved)
	}
}

// Batch is chat's.
func (n Chat) Batch(agent agents.ID, batch runs.Batch) {
	n.fromAgent(agent, func(c *chat.Service) { c.Batch(agent, batch) })
}

// Resume is chat's.
func (n Chat) Resume(agent agents.ID, resume runs.Resume) {
	n.fromAgent(agent, func(c *chat.Service) { c.Resume(agent, resume) })
}

// Fragment is chat's.
func (n Chat) Fragment(agent agents.ID, f runs.Fragment, decode func([]byte) (runs.Record, error)) {
	n.fromAgent(agent, func(c *chat.Service) { c.Fragment(agent, f, decode) })
}

// Signal is chat's.
func (n Chat) Signal(agent agents.ID, runID, conversation string, in runs.Input) {
	n.fromAgent(agent, func(c *chat.Service) { c.Signal(agent, runID, conversation, in) })
}

// Report is chat's.
func (n Chat) Report(agent agents.ID, report runs.Report) {
	n.fromAgent(agent, func(c *chat.Service) { c.Report(agent, report) })
}
