package producer

import (
	"time"

	"github.com/patchbay/patchbay/domain/transcript"
)

// Record is one numbered item of a run: a delta, a projection, or with
// neither a heartbeat.
type Record struct {
	Seq   uint64
	Delta []byte
	// Projection covers every record before this one. Seq is also its revision.
	Projection []byte
	// Outcome makes a projection the run's terminal record.
	Outcome *transcript.Outcome
}

// Batch is consecutive records of one run.
type Batch struct {
	RunID          string
	ConversationID string
	Records        []Record
}

// Resume tells a gateway, after a reconnect, what can be sent again. A zero
// seq means that there is no such record.
type Resume struct {
	RunID          string
	ConversationID string
	From, Through  uint64
	Next           uint64
	Terminal       uint64
}

// Verdict is what an acknowledgement asks for.
type Verdict int

// The verdicts. Refused is final for the run; Rejected is about one record.
const (
	Continue Verdict = iota
	Replay
	SendCheckpoint
	Rejected
	Refused
)

// Ack says how far the gateway has stored a run.
type Ack struct {
	RunID             string
	Committed         uint64
	TerminalCommitted bool
	Verdict           Verdict
}

// Step is a stage on a command's way to becoming a run.
type Step string

// The steps. A command that never starts ends with its outcome's state instead.
const (
	Delivered Step = "delivered"
	Claimed   Step = "claimed"
	Queued    Step = "queued_in_gui"
	Started   Step = "started"
)

// Control reports a step.
type Control struct {
	RunID           string
	ClientRequestID string
	ConversationID  string
	Step            Step
	Code, Message   string
}

// Status is the agent's account of its runs.
type Status struct {
	Active   []RunStatus
	Finished []RunStatus
}

// RunStatus is one run in a Status. An active one has no outcome.
type RunStatus struct {
	RunID          string
	ConversationID string
	Outcome        transcript.Outcome
	At             time.Time
}
