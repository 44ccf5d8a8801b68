package runs

import (
	"slices"
	"strconv"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

// How many runs one conversation remembers.
const (
	maxOpenRuns  = 256
	maxEndedRuns = 32 // as many as an agent lists in finished_runs
)

// Timeouts are the watchdogs that an operator can set.
type Timeouts struct {
	// Delivery is the time for a command to be written to the agent.
	Delivery time.Duration
	// Startup is the time after that for the run to start or be parked.
	Startup time.Duration
}

// Conversation is one agent's conversation: its runs and its window of events.
// The one with an empty id holds the agent's drafts, the runs whose
// conversation the agent has yet to name. It never has events.
type Conversation struct {
	key      journal.Key
	timeouts Timeouts

	window   subscriptions.Window
	runs     []*run // oldest first
	current  *run
	snapshot *Snapshot // of the current run
	workdir  string
	handover handover
	// awaitsAgent is set from a restart, or a command that found no link, until the agent is back.
	awaitsAgent bool
	// agentListens is set by a step that shows it, so that the next dormant run goes out.
	agentListens bool
	touchedAt    time.Time

	now time.Time // of the Apply in progress
	out Outcome
}

// Input is something that happens to a conversation.
type Input interface{ apply(*Conversation) }

// Outcome is the caller's work: commit Change, and only then send the rest.
type Outcome struct {
	Change     journal.Change
	Activities []Activity
	Updates    []Update
	Orders     []Order
	Acks       []Ack
	// Unlogged is an event for the present viewers only. It has no seq.
	Unlogged []byte
	// AcceptedSeq answers a Submit or an Adopt.
	AcceptedSeq int64
	// Checkpoints and Terminals count the records of those kinds that were taken.
	Checkpoints, Terminals int64
	// Notes describes the runs that have a prompt, a start or an end among the events.
	// Unseen describes those that ended without an event.
	Notes, Unseen []Note
	// Entries are changes to the inbox, and Alerts the news that nobody has seen.
	Entries, Alerts []Entry
	// Forgotten lists the runs that the conversation no longer knows.
	Forgotten []string
	// WakeAt is when to apply a Tick; zero means never.
	WakeAt time.Time
}

// NewConversation returns an empty conversation whose first event will follow seqFloor.
func NewConversation(key journal.Key, seqFloor int64, timeouts Timeouts) *Conversation {
	return &Conversation{key: key, timeouts: timeouts, window: subscriptions.NewWindow(seqFloor, nil)}
}

// Apply takes one step.
func (c *Conversation) Apply(in Input, now time.Time) Outcome {
	c.now, c.out = now, Outcome{Change: journal.Change{Key: c.key}}
	evicted := c.window.EvictedThrough()
	in.apply(c)
	if c.endHandover(); c.agentListens {
		c.agentListens = false
		c.sendNext()
	}
	if c.window.EvictedThrough() > evicted || len(c.out.Change.Events) > 0 {
		c.out.Change.EvictedThrough = c.window.EvictedThrough()
	}
	c.storeRuns()
	c.out.WakeAt = c.nextDeadline()
	out := c.out
	c.out = Outcome{}
	return out
}

// RunIDs lists the runs that the conversation knows.
func (c *Conversation) RunIDs() []string {
	ids := make([]string, len(c.runs))
	for i, r := range c.runs {
		ids[i] = r.ID
	}
	return ids
}

// Knows reports whether the conversation has the run.
func (c *Conversation) Knows(runID string) bool { return c.find(runID) != nil }

// CurrentRun is the id of the current run, or "".
func (c *Conversation) CurrentRun() string {
	if c.current == nil {
		return ""
	}
	return c.current.ID
}

// Busy reports whether any run has yet to end.
func (c *Conversation) Busy() bool { return c.openRuns() > 0 }

// Full reports whether another run would be one too many.
func (c *Conversation) Full() bool { return c.openRuns() >= maxOpenRuns }

// LatestSeq is the seq of the newest event.
func (c *Conversation) LatestSeq() int64 { return c.window.LatestSeq() }

// TouchedAt is when the conversation last got an event or a run.
func (c *Conversation) TouchedAt() time.Time { return c.touchedAt }

// Bytes is the size of the text that the conversation holds.
func (c *Conversation) Bytes() int {
	n := c.window.Bytes()
	if c.snapshot != nil {
		n += len(c.snapshot.Entries)
	}
	for _, r := range c.runs {
		if r.Command != nil {
			n += r.Command.bytes()
		}
	}
	return n
}

func (c *Conversation) holdsDrafts() bool { return c.key.Conversation == "" }

func (c *Conversation) openRuns() (n int) {
	for _, r := range c.runs {
		if !r.State.ended() {
			n++
		}
	}
	return n
}

func (c *Conversation) find(runID string) *run {
	for _, r := range slices.Backward(c.runs) {
		if r.ID == runID {
			return r
		}
	}
	return nil
}

// heardOf returns the run that the agent has just mentioned, adding it if it
// is new. It returns nil if there is no room.
func (c *Conversation) heardOf(runID string) *run {
	r := c.find(runID)
	if r == nil {
		if c.Full() {
			return nil
		}
		r = c.add(&run{ID: runID})
	}
	if r.lastLife = c.now; r.Unheard {
		r.Unheard, r.dirty, c.agentListens = false, true, true
	}
	if r.State == dormant { // an earlier send did arrive
		c.move(r, waiting)
		c.arm(r, startupTimer)
	}
	return r
}

func (c *Conversation) add(r *run) *run {
	for excess := len(c.runs) - c.openRuns() - maxEndedRuns; excess > 0; excess-- {
		c.forget(c.runs[slices.IndexFunc(c.runs, func(r *run) bool { return r.State.ended() })])
	}
	c.runs, c.touchedAt = append(c.runs, r), c.now
	c.move(r, waiting)
	return r
}

func (c *Conversation) forget(r *run) {
	c.runs = slices.DeleteFunc(c.runs, func(other *run) bool { return other == r })
	c.out.Forgotten, c.out.Entries = append(c.out.Forgotten, r.ID), append(c.out.Entries, r.unlisted()...)
	c.store(runRecord+r.ID, nil)
	c.store(cursorRecord+r.ID, nil)
}

// append adds an event to the window and returns its seq.
func (c *Conversation) append(r *run, kind string, members []byte) int64 {
	seq := c.window.LatestSeq() + 1
	event := journal.Event{Seq: seq, AtMilli: c.now.UnixMilli(), Payload: c.payload(r, kind, seq, members)}
	c.window.Append(event)
	c.out.Change.Events = append(c.out.Change.Events, event)
	if c.touchedAt = c.now; kind == typeUserMessage || kind == typeStarted || kind == typeFinished {
		c.out.Notes = append(c.out.Notes, r.note())
	}
	if c.current != nil {
		c.current.lastLife = c.now
		c.current.grow(len(event.Payload))
	}
	return seq
}

// payload builds an event's JSON. A seq of 0 is left out.
func (c *Conversation) payload(r *run, kind string, seq int64, members []byte) []byte {
	if r.prefix == nil {
		r.prefix = appendString([]byte(`,"conversation_id":`), c.key.Conversation)
		r.prefix = appendString(append(r.prefix, `,"run_id":`...), r.ID)
	}
	const framing = len(`{"type":"","seq":9007199254740991}`)
	out := append(make([]byte, 0, framing+len(kind)+len(r.prefix)+len(members)), `{"type":`...)
	out = append(appendString(out, kind), r.prefix...)
	if seq != 0 {
		out = strconv.AppendInt(append(out, `,"seq":`...), seq, 10)
	}
	return append(append(out, members...), '}')
}
