package chat

import (
	"context"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// commitSpacing is the least time between commits while steps arrive faster
// than they are stored. A commit costs about as much as thirty tokens in it.
const commitSpacing = 4 * time.Millisecond

// committer stores groups of entries and then sends what they reveal. It belongs to Run's goroutine.
type committer struct {
	*Service
	changes []journal.Change
	lastAck map[ackKey]*runs.Ack
}

type ackKey struct {
	agent agents.ID
	runID string
}

func (c *committer) commit(ctx context.Context, group []entry) {
	began := time.Now()
	stored := c.collect(group)
	defer clear(c.changes)
	if stored > 0 {
		if err := c.journal.Commit(ctx, c.changes); err != nil {
			c.usage.CommitFailures.Add(1)
			c.fail(ctx, group, err)
			return
		}
		c.usage.Commit.Observe(time.Since(began))
	}
	for _, e := range group {
		if e.done != nil {
			e.done(nil)
		}
		for i := range e.outcomes {
			if c.reveal(e.agent, &e.outcomes[i]); len(e.outcomes[i].Change.Events) > 0 {
				c.usage.Delivery.Observe(time.Since(e.arrived))
			}
		}
	}
	// A lone step means a quiet gateway, which must not make the next one wait.
	if stored > 1 {
		time.Sleep(commitSpacing - time.Since(began))
	}
}

// collect gathers a group's changes and acknowledgements, and counts the entries that store something.
func (c *committer) collect(group []entry) (stored int) {
	if c.lastAck == nil {
		c.lastAck = map[ackKey]*runs.Ack{}
	}
	clear(c.lastAck)
	c.changes = c.changes[:0]
	for _, e := range group {
		before := len(c.changes)
		for i := range e.outcomes {
			out := &e.outcomes[i]
			if !out.Change.Empty() {
				c.changes = append(c.changes, out.Change)
			}
			for j := range out.Acks {
				if ack := &out.Acks[j]; ack.Action == runs.Continue {
					c.lastAck[ackKey{e.agent, ack.RunID}] = ack
				}
			}
		}
		if len(c.changes) > before {
			stored++
		}
	}
	return stored
}

func (c *committer) reveal(agent agents.ID, out *runs.Outcome) {
	c.hub.Reveal(agent, c.book.Load().epoch, out)
	for i := range out.Acks {
		c.acknowledge(agent, &out.Acks[i])
	}
	for _, order := range out.Orders {
		c.order(agent, order)
	}
	c.alert(agent, out.Alerts)
	c.usage.Checkpoints.Add(out.Checkpoints)
	c.usage.Terminals.Add(out.Terminals)
}

func (c *committer) acknowledge(agent agents.ID, ack *runs.Ack) {
	switch {
	case ack.Action == runs.Replay:
		c.usage.IngressGaps.Add(1)
		c.usage.ReplayRequests.Add(1)
	case ack.Action == runs.SendCheckpoint:
		c.usage.IngressGaps.Add(1)
		c.usage.CheckpointRequests.Add(1)
	case ack.Action == runs.Rejected:
	case ack.Code != "":
		c.usage.CheckpointRequests.Add(1)
	case c.lastAck[ackKey{agent, ack.RunID}] != ack:
		return // a later one covers it, and each makes a desktop resend
	}
	// If the link is gone, the agent resumes on the next.
	_ = c.agents.Send(agent, &ports.Message{RequestID: ack.RequestID, Body: *ack})
}

func (c *committer) order(agent agents.ID, order runs.Order) {
	report := func(in runs.Input) {
		// The run is looked up afresh: a draft may have been bound since.
		if d := c.book.Load().find(agent); d != nil {
			if t := d.threadOf(order.RunID); t != nil {
				d.applyTo(t, in)
			}
		}
	}
	m := &ports.Message{RequestID: order.RunID, Body: order, Expires: order.Expires}
	m.Written = func() { report(runs.Written{RunID: order.RunID}) }
	if err := c.agents.Send(agent, m); err != nil {
		report(runs.Undelivered{RunID: order.RunID, Cause: err})
	}
}
