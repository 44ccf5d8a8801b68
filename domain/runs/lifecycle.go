package runs

import (
	"cmp"
	"encoding/json"
)

// move is the only place where a run's state changes. It keeps c.current in step.
func (c *Conversation) move(r *run, to State) {
	if to != r.State && to != waiting && to != Queued {
		r.timer = noTimer
	}
	if !to.ended() {
		r.End = nil
	}
	r.State, r.ChangedAt, r.lastLife, r.dirty = to, c.now.UnixMilli(), c.now, true
	switch {
	case to.current():
		c.current = r
		if r.Workdir != "" && r.Workdir != c.workdir {
			c.workdir = r.Workdir
			c.store(workdirRecord, []byte(r.Workdir))
		}
	case c.current == r:
		c.current = nil
		c.keepSnapshot(nil)
	}
}

func (c *Conversation) activity() Activity {
	a := Activity{Conversation: c.key.Conversation, Workdir: c.workdir, UpdatedAt: c.now.UnixMilli()}
	if r := c.current; r != nil {
		a.RunID, a.Key, a.State, a.StartedSeq = r.ID, r.Key, r.State, r.StartedSeq
		a.ToolStatus, a.UpdatedAt, a.Hidden = r.ToolStatus, r.ChangedAt, r.Hidden
	}
	return a
}

// announce tells of a change that r has made to the conversation's activity.
func (c *Conversation) announce(r *run, minor bool) {
	a := c.activity()
	a.Minor, a.Hidden = minor, r.Hidden
	c.out.Activities = append(c.out.Activities, a)
}

func (c *Conversation) update(r *run, phase string, end Ending) {
	if r.Key != "" {
		c.out.Updates = append(c.out.Updates, Update{r.ID, r.Key, c.key.Conversation, phase, end.ErrorCode, end.Message, r.Session})
	}
}

// enqueue makes r the current run if the conversation is idle.
func (c *Conversation) enqueue(r *run) {
	if c.current == nil && r.State == waiting && !c.holdsDrafts() {
		c.move(r, Queued)
		c.showPrompt(r)
		c.announce(r, false)
	}
}

// showPrompt appends a command's openers, if they are still held.
func (c *Conversation) showPrompt(r *run) {
	if r.Prompt != promptHeld {
		return
	}
	r.Prompt, r.StartedSeq, r.dirty = promptShown, c.window.LatestSeq()+1, true
	if r.Command.Base != nil {
		c.rebase(r, encode(r.Command.Base))
	}
	c.append(r, typeUserMessage, r.Command.userMessage())
}

func (c *Conversation) rebase(r *run, base json.RawMessage) {
	if !r.Rebased {
		r.Rebased, r.dirty = true, true
		c.append(r, typeRebased, append(append([]byte(`,"base_message_ref":`), base...), `,"reason":"edit_resend"`...))
	}
}

// blocks reports whether another run is under way, so that r cannot start.
func (c *Conversation) blocks(r *run) bool {
	return c.current != nil && c.current != r && c.current.State != Queued
}

// start takes a start signal, and reports whether r is the current run afterwards.
func (c *Conversation) start(r *run) bool {
	switch {
	case r == c.current && r.State != Queued:
		return true
	case r.State == finished, c.blocks(r), c.holdsDrafts():
		return false
	case c.current != nil && c.current != r:
		c.move(c.current, waiting)
	}
	if r.State == lost {
		r.Revived = true
		if r.Started || r.Incomplete {
			r.Incomplete, r.wantsContent = true, true
		}
	}
	c.move(r, Running)
	c.showPrompt(r)
	seq := c.append(r, typeStarted, membersOf(struct {
		Key     string `json:"client_request_id,omitempty"`
		Workdir string `json:"workdir,omitempty"`
	}{r.Key, r.Workdir}))
	r.Started, r.StartedSeq, r.StartedAt = true, cmp.Or(r.StartedSeq, seq), cmp.Or(r.StartedAt, c.now.UnixMilli())
	c.announce(r, false)
	return true
}

// finish ends r, unless it has ended. It never displaces another run.
func (c *Conversation) finish(r *run, end Ending) {
	if r.State.ended() {
		return
	}
	state := finished
	if end.guess() {
		state = lost
	}
	if c.holdsDrafts() {
		end.ErrorCode = cmp.Or(end.ErrorCode, end.Status)
		c.update(r, phaseFailed, end)
		c.conclude(r, state, end, 0)
		return
	}
	if c.current == nil {
		started := r.Started
		c.start(r) // viewers show an outcome only for a run that they saw start
		r.Started = started
	}
	c.showPrompt(r)
	members := append(membersOf(end), keyMember(r)...)
	seq := c.append(r, typeFinished, append(members, end.extra...))
	wasCurrent := c.current == r
	r.ToolStatus = ToolStatus{}
	if c.conclude(r, state, end, seq); wasCurrent {
		c.announce(r, false)
	}
}

// supersede ends the current run because the agent has moved on to another.
func (c *Conversation) supersede() {
	end := Ending{Status: statusCompleted}
	switch {
	case c.current.reported != nil:
		end = *c.current.reported
	case c.current.State == Cancelling:
		end.Status = statusCancelled
	}
	end.extra = []byte(`,"reason":"superseded"`)
	c.finish(c.current, end)
}

// park notes that the agent has put r in its own queue, and withdraws its openers.
func (c *Conversation) park(r *run) {
	if r.State.ended() || r.State == parked {
		return
	}
	if r.Prompt == promptShown || r.Prompt == promptEchoed {
		c.append(r, typeQueued, keyMember(r))
	}
	r.Prompt, r.Rebased, r.StartedSeq, r.Started = promptNone, false, 0, false
	wasCurrent := c.current == r
	if c.move(r, parked); wasCurrent {
		c.announce(r, false)
	}
	c.update(r, phaseParked, Ending{})
}

func keyMember(r *run) []byte {
	if r.Key == "" {
		return nil
	}
	return appendString([]byte(`,"client_request_id":`), r.Key)
}
