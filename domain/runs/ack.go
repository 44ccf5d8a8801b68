package runs

// Fault is why something that an agent sent was rejected.
type Fault struct{ Code, Message string }

// Action is what an agent should do after an Ack.
type Action uint8

// The actions, numbered as on the wire.
const (
	Continue Action = iota + 1
	Replay
	SendCheckpoint
	Rejected
)

// Ack tells an agent how far a run is stored.
type Ack struct {
	RequestID         string
	RunID             string
	Conversation      string
	Through           uint64
	TerminalCommitted bool
	Action            Action
	Fault
}

// Origin says which envelope and run an ingress message belongs to.
type Origin struct{ RequestID, RunID, Conversation string }

// Valid reports whether o names a run and a conversation.
func (o Origin) Valid() bool {
	return o.RunID != "" && o.Conversation != "" && len(o.RunID) <= MaxIDBytes && len(o.Conversation) <= MaxIDBytes
}

// Reject answers o without looking at any run.
func (o Origin) Reject(fault Fault) Ack {
	return Ack{RequestID: o.RequestID, RunID: o.RunID, Conversation: o.Conversation, Action: Rejected, Fault: fault}
}

var (
	checkpointRequired = Fault{"checkpoint_required", "gateway cursor is outside the retained replay window"}
	sequenceGap        = Fault{"sequence_gap", "producer sequence gap detected"}
	tooManyRuns        = Fault{"too_many_runs", ErrTooManyRuns.Error()}
)

func (c *Conversation) ack(o Origin, action Action, fault Fault) {
	ack := o.Reject(fault)
	ack.Action = action
	if r := c.find(o.RunID); r != nil && r.cursor != nil {
		ack.Through, ack.TerminalCommitted = r.cursor.Through, r.cursor.Terminal
		switch {
		case action == SendCheckpoint:
			r.cursor.gap = checkpointAsked
		case action == Continue && r == c.current && r.wantsContent:
			ack.Fault, r.wantsContent = checkpointRequired, false
		}
	}
	c.out.Acks = append(c.out.Acks, ack)
}

// Answer acknowledges a message that carries nothing to apply, or rejects it if Fault is set.
type Answer struct {
	Origin
	Fault *Fault
}

func (a Answer) apply(c *Conversation) {
	if a.Fault != nil {
		c.ack(a.Origin, Rejected, *a.Fault)
	} else {
		c.ack(a.Origin, Continue, Fault{})
	}
}

// Resume says which records of a run the agent can send again.
type Resume struct {
	Origin
	ReplayFrom, ReplayThrough, NextSeq uint64
}

func (res Resume) apply(c *Conversation) {
	r := c.heardOf(res.RunID)
	if r == nil {
		c.ack(res.Origin, Rejected, tooManyRuns)
		return
	}
	isNew := r.openCursor()
	switch next := r.cursor.Through + 1; {
	case !isNew && (r.cursor.Terminal || next >= res.NextSeq):
		c.ack(res.Origin, Continue, Fault{})
	case !isNew && 0 < res.ReplayFrom && res.ReplayFrom <= next && next <= res.ReplayThrough:
		c.ack(res.Origin, Replay, sequenceGap)
	default:
		c.ack(res.Origin, SendCheckpoint, checkpointRequired)
	}
}
