package runs

import "slices"

// Control is a step of a run, as its agent reports it.
type Control struct {
	RunID string
	// Kind is the control's type, such as "started", or the status of an ending.
	Kind      string
	ErrorCode string
	Message   string
	// Reliable says that the agent ends its runs with terminal records.
	Reliable bool
}

func (ctl Control) apply(c *Conversation) {
	switch ctl.Kind {
	case "accepted", "delivered", "claimed", "starting":
		if r := c.heardOf(ctl.RunID); r != nil && !c.handover.holds(r) {
			c.enqueue(r)
		}
	case "started":
		if r := c.heardOf(ctl.RunID); r != nil && !c.yieldTo(r, ctl) {
			c.start(r)
		}
	case phaseParked:
		if r := c.heardOf(ctl.RunID); r != nil && !c.handover.holds(r) {
			c.park(r)
		}
	case statusCompleted, statusFailed, statusCancelled:
		end := Ending{Status: ctl.Kind, ErrorCode: ctl.ErrorCode, Message: ctl.Message}
		if end.clean(); !ctl.Reliable {
			c.endLegacy(ctl.RunID, end)
		} else if r := c.find(ctl.RunID); r != nil {
			c.endUnstarted(r, end)
		}
	}
}

// yieldTo makes way for r to start, and reports whether its start has to wait.
func (c *Conversation) yieldTo(r *run, ctl Control) (held bool) {
	if ctl.Reliable {
		return c.hold(r, ctl, true)
	}
	c.makeWay(r)
	return false
}

// endUnstarted believes the agent's word that r failed or was cancelled, if r
// has not started. A run that has started ends with its terminal record.
func (c *Conversation) endUnstarted(r *run, end Ending) {
	begun := r.Started || r.cursor != nil || c.handover.holds(r)
	switch {
	case begun || r.State.ended() || end.Status == statusCompleted:
	case r.State == parked && end.Status == statusCancelled:
		c.conclude(r, finished, end, 0) // taken out of the agent's queue; viewers have nothing of it
	default:
		c.finish(r, end)
	}
}

// Report is the runs in an agent's runtime_status. It never creates or revives one.
type Report struct {
	Active   map[string]bool
	Finished map[string]Ending
	// Reliable says that the agent can be sent prompts.
	Reliable bool
}

func (rep Report) apply(c *Conversation) {
	for _, r := range slices.Clone(c.runs) {
		end, isFinished := rep.Finished[r.ID]
		switch {
		case r.State.ended():
		case rep.Active[r.ID]:
			c.heardOf(r.ID)
		case isFinished:
			c.heardOf(r.ID)
			if r.cursor != nil {
				r.cursor.gap = checkpointAsked
			}
			if end.clean(); isStatus(end.Status) {
				r.reported = &end
				c.endUnstarted(r, end)
			}
		case r == c.current && r.Started && !r.Revived && c.now.Sub(r.lastLife) >= unreportedLimit:
			c.finish(r, runLost)
		}
	}
	c.agentListens = rep.Reliable
}
