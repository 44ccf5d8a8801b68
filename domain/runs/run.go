// Package runs holds the rules of chat at the gateway: commands, the life of a
// run, reliable ingress and the events that viewers see. A Conversation takes
// an Input and the time, and returns what to store and what to send once it is
// stored. Values are not safe for concurrent use.
package runs

import "time"

// MaxIDBytes bounds conversation ids, run ids and idempotency keys. Real ones have under 100.
const MaxIDBytes = 512

// State is where a run is in its life.
type State string

// A conversation has at most one run that is queued, running or cancelling: its current run.
const (
	waiting    State = "waiting" // known, but neither current nor started
	parked     State = "parked"  // in the agent's own queue
	dormant    State = "dormant" // at the gateway, until its agent is back
	Queued     State = "queued"
	Running    State = "running"
	Cancelling State = "cancelling"
	lost       State = "lost" // ended on the gateway's guess, which the agent can disprove
	finished   State = "finished"
)

func (s State) ended() bool   { return s == lost || s == finished }
func (s State) current() bool { return s == Queued || s == Running || s == Cancelling }

// promptState follows the user_message that the gateway writes for a command.
type promptState string

const (
	promptNone   promptState = ""       // the agent's own copy is the only one
	promptHeld   promptState = "held"   // to be appended when the run starts or fails
	promptShown  promptState = "shown"  // appended; the agent's copy passes if it has an id
	promptEchoed promptState = "echoed" // the agent's copy has passed too
)

// run is one prompt and its answer. Its JSON form is stored in the journal.
type run struct {
	ID      string `json:"id"`
	Key     string `json:"key,omitempty"` // client_request_id; empty if the agent started the run
	State   State  `json:"state"`
	Workdir string `json:"workdir,omitempty"`
	// ChangedAt and StartedAt are in Unix milliseconds.
	ChangedAt int64 `json:"changed_at"`
	Audience
	End *End `json:"end,omitempty"`
	patience
	attention

	// Command is kept while it may have to be shown or sent again.
	Command *Command    `json:"command,omitempty"`
	Unheard bool        `json:"unheard,omitempty"` // the agent has not mentioned the run yet
	Prompt  promptState `json:"prompt,omitempty"`
	Rebased bool        `json:"rebased,omitempty"`

	StartedSeq int64 `json:"started_seq,omitempty"`
	Started    bool  `json:"started,omitempty"`
	StartedAt  int64 `json:"started_at,omitempty"`
	LostSeq    int64 `json:"lost_seq,omitempty"` // see Note
	Revived    bool  `json:"revived,omitempty"`
	// Incomplete means that the run's events alone do not add up to its content.
	Incomplete bool       `json:"incomplete,omitempty"`
	ToolStatus ToolStatus `json:"tool_status,omitzero"`

	cursor *cursor // stored apart, because it changes with every token

	timer    timer
	deadline time.Time
	resendAt time.Time
	lastLife time.Time
	reported *Ending // from finished_runs, ahead of the terminal record
	prefix   []byte  // the members that all of its events start with

	wantsContent bool // ask for a checkpoint, or push the next legacy snapshot
	growth       growth
	dirty        bool
}

// ToolStatus is the line that an agent shows while a tool works.
type ToolStatus struct {
	Text         string `json:"text,omitempty"`
	IsCompaction bool   `json:"is_compaction,omitempty"`
}

// The ways in which a run can end.
const (
	statusCompleted = "completed"
	statusFailed    = "failed"
	statusCancelled = "cancelled"
)

// Ending says how a run ended.
type Ending struct {
	Status    string `json:"status"`
	ErrorCode string `json:"error_code,omitempty"`
	Message   string `json:"message,omitempty"`

	extra []byte // further members of run_finished
}

func isStatus(text string) bool {
	return text == statusCompleted || text == statusFailed || text == statusCancelled
}

// guess reports whether e only says that the run was not heard from.
func (e Ending) guess() bool {
	switch e.ErrorCode {
	case "desktop_run_lost", "stale_run", "agent_offline", "desktop_runtime_lease_expired",
		"startup_timeout", "desktop_runtime_unavailable":
		return e.Status == statusFailed
	}
	return false
}

// Activity is a conversation's current run. An empty RunID means that it is idle.
type Activity struct {
	Conversation string
	RunID        string
	Key          string
	State        State
	Workdir      string
	StartedSeq   int64
	ToolStatus   ToolStatus
	UpdatedAt    int64 // Unix milliseconds
	// Minor marks a change that viewers are not told of, but see when they ask.
	Minor bool
	// Hidden marks a change that a hidden run made.
	Hidden bool
}

// Update tells the sender of a command what became of it.
type Update struct {
	RunID        string `json:"run_id"`
	Key          string `json:"key"`
	Conversation string `json:"conversation,omitempty"`
	Phase        string `json:"phase"`
	ErrorCode    string `json:"error_code,omitempty"`
	Message      string `json:"message,omitempty"`
	// Session is that of the run's Audience.
	Session string `json:"-"`
}

const (
	phaseBound  = "bound"
	phaseParked = "queued_in_gui"
	phaseFailed = "failed"
)

// Order is a command for the agent. Without a Command it cancels the run.
type Order struct {
	RunID        string
	Conversation string
	Command      *Command
	// Expires is when the gateway gives up on the run, so the order must not go out later.
	Expires time.Time
}
