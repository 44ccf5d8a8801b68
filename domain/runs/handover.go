package runs

import (
	"slices"
	"time"
)

// An agent's controls and records travel in separate queues, so a run's start
// can overtake the terminal record of the run before it. The newcomer waits a
// moment, unacknowledged, to let that record arrive.
const (
	handoverWait = 3 * time.Second
	maxHeld      = 512
	maxHeldBytes = 16 << 20
)

type handover struct {
	held  []heldInput
	bytes int
	until time.Time
	// overdue is set while inputs are let through beside a run that stays current.
	overdue bool
}

type heldInput struct {
	run   *run
	input Input
}

func (h *handover) holds(r *run) bool {
	return slices.ContainsFunc(h.held, func(each heldInput) bool { return each.run == r })
}

// hold puts in aside, if it would start r over another run or follows an input that does.
func (c *Conversation) hold(r *run, in Input, starts bool) bool {
	h := &c.handover
	mustWait := (starts && !r.State.ended() || r.State != finished && c.withdrawsPrompt()) && c.blocks(r) && !h.overdue
	if !mustWait && !h.holds(r) {
		return false
	}
	if len(h.held) == 0 {
		h.until = c.now.Add(handoverWait)
	}
	if batch, ok := in.(Batch); ok {
		h.bytes += batch.bytes()
	}
	h.held, r.timer = append(h.held, heldInput{r, in}), noTimer
	return true
}

// withdrawsPrompt reports whether the current run was cancelled before it began. It is about
// to end, and must not cost a late or lost run its records meanwhile.
func (c *Conversation) withdrawsPrompt() bool {
	r := c.current
	return r != nil && r.State == Cancelling && !r.Started && r.cursor == nil
}

// endHandover lets the held inputs through, once the run before has ended or the wait is over.
func (c *Conversation) endHandover() {
	for h := c.handover; len(h.held) > 0; h = c.handover {
		blocked := c.blocks(h.held[0].run)
		if blocked && c.now.Before(h.until) && len(h.held) <= maxHeld && h.bytes <= maxHeldBytes {
			return
		}
		c.handover = handover{overdue: blocked && !h.hasNewRun()}
		if blocked && !c.handover.overdue {
			c.supersede()
		}
		for _, each := range h.held {
			each.input.apply(c)
		}
		c.handover.overdue = false
	}
}

// hasNewRun is false if all that waits is the end of old runs, which must not displace a live one.
func (h *handover) hasNewRun() bool {
	ending := map[*run]bool{}
	for _, each := range h.held {
		batch, isBatch := each.input.(Batch)
		if !isBatch || each.run.Key != "" {
			return true
		}
		ending[each.run] = ending[each.run] || batch.has(recordTerminal)
	}
	return slices.ContainsFunc(h.held, func(each heldInput) bool { return !ending[each.run] })
}
