package runs

import "time"

// Submit accepts a normalised command as a new run. The conversation must not be Full.
type Submit struct {
	RunID   string
	Command *Command
	// AgentAway makes a command that can wait do so.
	AgentAway bool
}

func (s Submit) apply(c *Conversation) {
	r := c.add(&run{ID: s.RunID, Key: s.Command.Key, Workdir: s.Command.Workdir, Audience: s.Command.Audience, Command: s.Command, Unheard: true, Prompt: promptHeld})
	if r.Title = titleOf(s.Command.Message, s.Command.Files); c.mustWait(r, s.AgentAway) {
		c.move(r, dormant)
	} else {
		c.enqueue(r)
		c.arm(r, deliveryTimer)
		c.order(r)
	}
	c.out.AcceptedSeq = c.window.LatestSeq()
}

// order sends the agent what it should be doing about r.
func (c *Conversation) order(r *run) {
	order := Order{RunID: r.ID, Conversation: c.key.Conversation, Expires: r.deadline}
	switch {
	case r.State == Cancelling:
	case r.Unheard && !r.State.ended() && r.State != dormant:
		order.Command = r.Command
	default:
		return
	}
	c.out.Orders = append(c.out.Orders, order)
}

// Written says that a run's command has been written to the agent's link.
type Written struct{ RunID string }

func (w Written) apply(c *Conversation) {
	if r := c.find(w.RunID); r != nil && r.timer == deliveryTimer {
		c.arm(r, startupTimer)
	}
}

// Undelivered says that a run's command could not be queued for the agent.
type Undelivered struct {
	RunID string
	Cause error
}

func (u Undelivered) apply(c *Conversation) {
	if r := c.find(u.RunID); r != nil && r.timer == deliveryTimer {
		c.giveUp(r, undelivered(u.Cause))
	}
}

// Cancel asks for the current run to stop.
type Cancel struct{}

func (Cancel) apply(c *Conversation) {
	r := c.current
	if r == nil {
		return
	}
	// The watchdog is armed before the order goes out, so a failed write cannot leave the run hanging.
	if r.State != Cancelling {
		c.move(r, Cancelling)
		c.arm(r, cancelTimer)
		c.announce(r, false)
	}
	c.order(r)
}

// Draft carries a run from the agent's drafts to the conversation that the agent named for it.
type Draft struct{ run run }

// Release takes a run out of the drafts and puts it Into a Draft.
type Release struct {
	RunID string
	Into  *Draft
}

func (d Release) apply(c *Conversation) {
	r := c.find(d.RunID)
	d.Into.run = *r
	r.listed, c.agentListens = nil, true // its entry moves with it
	c.forget(r)
}

// Adopt binds a released draft to the conversation, which must not be Full.
type Adopt struct{ Draft *Draft }

func (a Adopt) apply(c *Conversation) {
	r := &a.Draft.run
	was := r.State
	r.Unheard, r.resendAt = false, time.Time{}
	if c.add(r); was == parked {
		c.move(r, parked)
	} else {
		c.enqueue(r)
		c.arm(r, startupTimer)
	}
	c.out.AcceptedSeq = c.window.LatestSeq()
	c.update(r, phaseBound, Ending{})
}
