package routing

import (
	"encoding/json"

	"github.com/patchbay/patchbay/domain/agents"
)

// Run names a run.
type Run struct {
	Agent agents.ID
	ID    string
}

// Link ties a run to the request that started it. Its zero value is that of a run from another link.
type Link struct {
	// Session is the name that the run was started under.
	Session string
	// ClientRunID is the id under which clients know the run.
	ClientRunID string
	Hidden      bool
}

// The streams that have rules of their own. Any other is passed on with its Data.
const (
	StreamLifecycle = "lifecycle"
	StreamAssistant = "assistant"
	StreamThinking  = "thinking"
	StreamTool      = "tool"
	// StreamContent has the run's whole answer so far.
	StreamContent = "content"
	// StreamPrompt has the user's message. It is not numbered.
	StreamPrompt = "prompt"
	// streamUnderWay stands in, silently, for the part of a run that a dispatcher has not seen.
	streamUnderWay = "under way"
)

// The phases of a run's life.
const (
	PhaseStart = "start"
	PhaseEnd   = "end"
	PhaseError = "error"
)

// Event is a dispatcher's input.
type Event struct {
	Run Run
	// Seq counts the run's events from 1.
	Seq     int64
	AtMilli int64
	Stream  string
	// Generation rises with each attempt at the run. 0 matches any.
	Generation int64
	// Link, if set, is recorded with the run.
	Link *Link
	// Session is a name, if the event knows its session.
	Session      string
	Conversation string
	// Position is zero for an event that is not in its conversation's window.
	Position Position

	Text string
	Life Life
	Tool Tool
	Data json.RawMessage
}

// Life is the data of an event on StreamLifecycle.
type Life struct {
	Phase      string `json:"phase"`
	StartedAt  int64  `json:"startedAt,omitempty"`
	Error      string `json:"error,omitempty"`
	Aborted    bool   `json:"aborted,omitempty"`
	StopReason string `json:"stopReason,omitempty"`
	// EndedAt marks an error as definitive.
	EndedAt int64 `json:"endedAt,omitempty"`

	// Revival marks a start that follows an error.
	Revival  bool `json:"-"`
	TimedOut bool `json:"-"`
}
