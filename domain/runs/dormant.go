package runs

import (
	"errors"
	"time"
)

const (
	// MaxWait is how long a prompt can wait for its agent: as long as its key is remembered.
	MaxWait = receiptRetention
	// maxSends ends the tries on an agent that reports but never takes the prompt.
	maxSends = 5

	codeExpired   = "prompt_expired"
	codeWithdrawn = "prompt_withdrawn"
)

// ErrNotWaiting refuses a withdrawal that comes too late.
var ErrNotWaiting = errors.New("this message no longer waits at the gateway")

// patience is what lets a run wait for its agent. Its JSON form is stored in the journal.
type patience struct {
	// WaitUntil is in Unix milliseconds, and 0 for a run that cannot wait.
	WaitUntil int64 `json:"wait_until,omitempty"`
	// Place orders the runs of a conversation that can wait.
	Place int64 `json:"place,omitempty"`
	// Sends counts the times that the command went out and was not answered.
	Sends int `json:"sends,omitempty"`
}

// mustWait gives a new run its place in line, and reports whether it cannot go out yet.
func (c *Conversation) mustWait(r *run, agentAway bool) (behind bool) {
	if r.Command.Wait <= 0 {
		return false
	}
	for _, other := range c.runs {
		r.Place = max(r.Place, other.Place)
		behind = behind || other.State == dormant
	}
	r.WaitUntil, r.Place = c.now.Add(r.Command.Wait).UnixMilli(), r.Place+1
	return agentAway || behind
}

// sendNext sends the first dormant run. They go one at a time, so that one which must be sent again keeps its place.
func (c *Conversation) sendNext() {
	var next *run
	for _, r := range c.runs {
		switch {
		case r.State == dormant && c.now.UnixMilli() >= r.WaitUntil:
			c.expire(r)
		case r.State == dormant && (next == nil || r.Place < next.Place):
			next = r
		case r.State != dormant && r.Unheard && !r.State.ended():
			return
		}
	}
	if next != nil {
		c.move(next, waiting)
		c.arm(next, deliveryTimer)
		c.order(next)
	}
}

// giveUp ends a run whose watchdog has fired, unless it can go back to waiting for its agent.
func (c *Conversation) giveUp(r *run, end Ending) {
	if !r.Unheard || r.State == Cancelling || r.WaitUntil <= c.now.UnixMilli() || r.Sends+1 >= maxSends {
		c.finish(r, end)
		return
	}
	if r.Prompt == promptShown {
		c.append(r, typeQueued, keyMember(r))
	}
	r.Prompt, r.Rebased, r.StartedSeq = promptHeld, false, 0
	r.Sends++
	wasCurrent := c.current == r
	if c.move(r, dormant); wasCurrent {
		c.announce(r, false)
	}
}

func (c *Conversation) expire(r *run) {
	c.dismiss(r, Ending{Status: statusFailed, ErrorCode: codeExpired, Message: "The machine did not come back in time, so the message expired."})
}

// dismiss ends a dormant run, of which viewers have no event. If it ever went out, the agent may yet show that it has it.
func (c *Conversation) dismiss(r *run, end Ending) {
	state := finished
	if r.Prompt = promptNone; r.Sends > 0 {
		state = lost
		end.Message += " It had been sent without an answer, so it may have run."
	}
	c.update(r, phaseFailed, end)
	c.conclude(r, state, end, 0)
}

// Withdraw takes back a dormant run. Withdrawn tells whether it did.
type Withdraw struct{ RunID string }

func (w Withdraw) apply(c *Conversation) {
	if r := c.find(w.RunID); r != nil && r.State == dormant {
		c.dismiss(r, Ending{Status: statusCancelled, ErrorCode: codeWithdrawn, Message: "The message was withdrawn."})
	}
}

// Withdrawn reports whether a run was taken back.
func (c *Conversation) Withdrawn(runID string) bool {
	r := c.find(runID)
	return r != nil && r.End != nil && r.End.ErrorCode == codeWithdrawn
}

func (r *run) expiresAt() (at time.Time) {
	if r.State == dormant {
		return time.UnixMilli(r.WaitUntil)
	}
	return at
}
