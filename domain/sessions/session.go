package sessions

import (
	"errors"
	"fmt"
	"strings"
)

// MaxPerAgent is how many aliases and patched sessions one agent can have.
const MaxPerAgent = 10_000

// What a store can answer.
var (
	ErrUnknown = errors.New("session not found")
	ErrTooMany = Invalid(fmt.Sprintf("the agent has %d named sessions; delete some of their conversations first", MaxPerAgent))
)

// Verbosity is how much of a session's tool calls nodes get.
type Verbosity string

// The levels. The zero value is off too.
const (
	VerboseOff  Verbosity = "off"
	VerboseOn   Verbosity = "on"
	VerboseFull Verbosity = "full"
)

// Session is what the gateway keeps under a key.
type Session struct {
	Key
	// Conversation is empty until the agent has made one for the alias.
	Conversation string
	// PendingKey is the idempotency key of the prompt that is to make it.
	PendingKey string
	SpawnedBy  string
	Verbosity  Verbosity
}

// Patch changes a session's settings. A nil field is left as it is.
type Patch struct{ Verbosity, SpawnedBy *string }

// Apply returns the patched session.
func (p Patch) Apply(s Session) (Session, error) {
	if p.Verbosity != nil {
		switch s.Verbosity = Verbosity(strings.ToLower(strings.TrimSpace(*p.Verbosity))); s.Verbosity {
		case "", VerboseOff, VerboseOn, VerboseFull:
		default:
			return s, Invalid("verboseLevel must be off, on or full")
		}
	}
	if p.SpawnedBy == nil {
		return s, nil
	}
	switch parent := strings.TrimSpace(*p.SpawnedBy); {
	case !s.HasLineage():
		return s, Invalid("spawnedBy is only for sessions named subagent:… or acp:…")
	case parent == "" || len(parent) > MaxKeyBytes:
		return s, Invalidf("spawnedBy must be a session key of up to %d bytes", MaxKeyBytes)
	case s.SpawnedBy == "":
		s.SpawnedBy = parent
	case !strings.EqualFold(s.SpawnedBy, parent):
		return s, Invalid("spawnedBy cannot be changed once it is set")
	}
	return s, nil
}

// Summary is a conversation as its agent lists it. Times here are Unix milliseconds.
type Summary struct {
	ID, Title, Model     string
	CreatedAt, UpdatedAt int64
}

// Row describes a session to a client.
type Row struct {
	Key string `json:"key"`
	Facts
}

// Facts is a Row without its key.
type Facts struct {
	Kind         string    `json:"kind"`
	Conversation string    `json:"sessionId,omitempty"`
	Title        string    `json:"displayName,omitempty"`
	UpdatedAt    int64     `json:"updatedAt"`
	Model        string    `json:"model,omitempty"`
	Verbosity    Verbosity `json:"verboseLevel,omitempty"`
	SpawnedBy    string    `json:"spawnedBy,omitempty"`
	LastRun
}

// LastRun is how a session's newest run stands.
type LastRun struct {
	Active    bool   `json:"hasActiveRun"`
	Status    Status `json:"status,omitempty"`
	StartedAt int64  `json:"startedAt,omitempty"`
	EndedAt   int64  `json:"endedAt,omitempty"`
	Aborted   bool   `json:"abortedLastRun,omitempty"`
}

// Status is a run's state in a Row.
type Status string

// The statuses.
const (
	Running  Status = "running"
	Done     Status = "done"
	Failed   Status = "failed"
	Killed   Status = "killed"
	TimedOut Status = "timeout"
)

// Row describes s, with what its agent says of it.
func (s Session) Row(summary Summary, last LastRun) Row {
	kind := "direct"
	if s.Name == Global {
		kind = Global
	}
	return Row{s.Shown(), Facts{
		Kind: kind, Conversation: s.Conversation, Title: summary.Title, Model: summary.Model, Verbosity: s.Verbosity, SpawnedBy: s.SpawnedBy,
		UpdatedAt: max(summary.UpdatedAt, last.StartedAt, last.EndedAt), LastRun: last,
	}}
}
