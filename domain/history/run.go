package history

import (
	"time"

	"github.com/patchbay/patchbay/domain/transcript"
)

// Phase is where a run stands. Stores keep its value.
type Phase string

// A run goes Queued (if it must wait), Running, Ended, Reported; or it is
// Dropped without ever starting.
const (
	Queued   Phase = "queued"
	Running  Phase = "running"
	Ended    Phase = "ended"
	Reported Phase = "reported" // the gateway has stored the end
	Dropped  Phase = "dropped"
)

// Run is the record that keeps a command from running twice, and a run from
// being left without an end.
type Run struct {
	ID              string
	ClientRequestID string
	ConversationID  string
	Phase           Phase
	Outcome         transcript.Outcome
	UpdatedAt       time.Time
}
