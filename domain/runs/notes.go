package runs

import (
	"bytes"
	"slices"

	"github.com/patchbay/patchbay/domain/journal"
)

// maxEndMessageBytes is how much of a failure's message stays with the run. Its event has all of it.
const maxEndMessageBytes = 1024

// Audience says how a run that began on the JSON link is delivered. Its JSON form is stored in the journal.
type Audience struct {
	// Session is the name that the prompt was sent to.
	Session string `json:"session,omitempty"`
	// Hidden keeps the run from all but those who follow its conversation.
	Hidden bool `json:"hidden,omitempty"`
}

// End is how and when a run ended. Its JSON form is stored in the journal.
type End struct {
	Ending
	// Seq is that of its run_finished, or 0 if it had none.
	Seq     int64 `json:"seq,omitempty"`
	AtMilli int64 `json:"at"`
}

// Note is what the gateway knows of a run beside its events.
type Note struct {
	Audience
	RunID, Key string
	State      State
	// StartedSeq and StartedAt are 0 unless the run has started.
	StartedSeq, StartedAt int64
	// LostSeq is not 0 if the gateway once gave up on the run. A run_started above it is a revival.
	LostSeq int64
	// End is nil while the run is open.
	End *End
}

// Open reports whether the run has yet to end.
func (n Note) Open() bool { return !n.State.ended() }

// Current reports whether the run is the one that a Cancel would stop.
func (n Note) Current() bool { return n.State.current() }

func (r *run) note() Note {
	n := Note{Audience: r.Audience, RunID: r.ID, Key: r.Key, State: r.State, LostSeq: r.LostSeq, End: r.End}
	if r.Started {
		n.StartedSeq, n.StartedAt = r.StartedSeq, r.StartedAt
	}
	return n
}

// Notes describes the runs that the conversation knows, oldest first.
func (c *Conversation) Notes() []Note {
	notes := make([]Note, len(c.runs))
	for i, r := range c.runs {
		notes[i] = r.note()
	}
	return notes
}

// Unsettled reports whether any run is open, or was given up so lately that its events are still there.
func (c *Conversation) Unsettled() bool {
	return slices.ContainsFunc(c.runs, func(r *run) bool {
		return !r.State.ended() || r.State == lost && r.End != nil && r.End.Seq > c.window.EvictedThrough()
	})
}

// conclude moves r to a final state. seq is that of its run_finished; without one, the outcome tells of the end.
func (c *Conversation) conclude(r *run, to State, end Ending, seq int64) {
	r.End = &End{Ending{Status: end.Status, ErrorCode: end.ErrorCode, Message: cut(end.Message, maxEndMessageBytes)}, seq, c.now.UnixMilli()}
	if to == lost && r.LostSeq == 0 {
		if r.LostSeq = seq; seq == 0 {
			r.LostSeq = -1
		}
	}
	if end.Status != statusCancelled {
		c.makeNews(r)
	}
	if to == finished {
		r.Asks = nil
	}
	if c.move(r, to); seq == 0 {
		c.out.Unseen = append(c.out.Unseen, r.note())
	}
}

// Backlog is all that the gateway holds of a conversation.
type Backlog struct {
	journal.Key
	Epoch          string
	EvictedThrough int64
	Events         []journal.Event
	Notes          []Note
	// Snapshot is that of the current run, if it has one.
	Snapshot *Snapshot
}

// Backlog copies the conversation, in the journal's present epoch.
func (c *Conversation) Backlog(epoch string) Backlog {
	return Backlog{c.key, epoch, c.window.EvictedThrough(), c.window.After(0), c.Notes(), c.snapshot}
}

// Heading is the part of an event that delivery needs for every token.
type Heading struct {
	Type, RunID, Text string
	// IsSummary marks a token whose text is a compaction's and not the answer's.
	IsSummary bool
}

// ReadHeading takes the payload of an event that this package made, and is several times quicker than decoding it.
func ReadHeading(payload []byte) (h Heading) {
	for m := range objectMembers(payload) {
		switch string(m.key) {
		case "type":
			h.Type = stringValue(m.value)
		case "run_id":
			h.RunID = stringValue(m.value)
		case "text":
			h.Text = stringValue(m.value)
		case "checkpoint":
			h.IsSummary = !bytes.Equal(m.value, []byte("null"))
		}
	}
	return h
}
