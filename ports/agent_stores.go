package ports

import (
	"context"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/previews"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/transcript"
)

// SettingsStore keeps an agent's id, settings, tunnels and documents. Each is empty until saved.
type SettingsStore interface {
	AgentID(ctx context.Context) (string, error)
	SaveAgentID(ctx context.Context, id string) error
	Settings(ctx context.Context) ([]byte, error)
	SaveSettings(ctx context.Context, stored []byte) error
	Tunnels(ctx context.Context) (previews.List, error)
	SaveTunnels(ctx context.Context, list previews.List) error
	// Document returns a small value that a use case keeps under a name. Saving nothing removes it.
	Document(ctx context.Context, name string) ([]byte, error)
	SaveDocument(ctx context.Context, name string, data []byte) error
}

// HistoryStore keeps an agent's conversations, runs and queues. A write that
// has returned survives the death of the process. Times are kept to the
// millisecond. What is missing is reported by the errors of package history.
type HistoryStore interface {
	// Commit applies all of a change or none of it.
	Commit(ctx context.Context, change HistoryChange) error
	// Append adds to a running turn, at a cost that does not grow with the turn.
	Append(ctx context.Context, runID string, events []transcript.Event) error

	Conversation(ctx context.Context, id string) (history.Conversation, error)
	// Conversations returns a page, and the count of all that match.
	Conversations(ctx context.Context, query history.Query) ([]history.Conversation, int, error)
	// Workdirs returns the folders that have conversations, latest first.
	Workdirs(ctx context.Context) ([]history.Workdir, error)
	Rename(ctx context.Context, id, title string) error
	// Pin with the zero time unpins.
	Pin(ctx context.Context, id string, at time.Time) error
	SetShare(ctx context.Context, id string, share history.Share) error
	// ConversationOfShare finds a conversation by a token that is not empty.
	ConversationOfShare(ctx context.Context, token string) (history.Conversation, error)
	// ConversationOfSession returns the id of the conversation that last had an engine's session, or "".
	// That conversation may have another by now, or be deleted.
	ConversationOfSession(ctx context.Context, providerID, session string) (string, error)
	// Search returns up to limit conversations, the most recently updated first. A running turn is found by its prompt.
	Search(ctx context.Context, search history.Search, limit int) ([]history.Match, error)
	// Delete removes a conversation with its turns and queue. Its runs stay.
	Delete(ctx context.Context, id string) error

	// Turns returns up to limit turns whose Offset is below before, latest first.
	Turns(ctx context.Context, conversationID string, before, limit int) ([]transcript.Turn, error)
	TurnOfMessage(ctx context.Context, conversationID, messageID string) (transcript.Turn, error)
	TurnOfRun(ctx context.Context, runID string) (transcript.Turn, error)

	// Run finds a run by its id, or else by a client request id that is not empty.
	Run(ctx context.Context, id, clientRequestID string) (history.Run, error)
	// UnreportedRuns returns those that are Running or Ended, oldest first.
	UnreportedRuns(ctx context.Context) ([]history.Run, error)
	// MarkReported moves a run from Ended to Reported, and leaves any other alone.
	MarkReported(ctx context.Context, runID string) error
	// ForgetRuns removes the Reported and Dropped runs last updated before a time.
	ForgetRuns(ctx context.Context, before time.Time) error
	// Queues returns the queues that have items.
	Queues(ctx context.Context) ([]promptqueue.Queue, error)
}

// HistoryChange is one step in the life of a conversation. Every part is optional.
type HistoryChange struct {
	// Conversation is created or updated. Only Rename, Pin and SetShare change the
	// title, the pin and the share of one that exists.
	Conversation *history.Conversation
	// Begin adds a turn without events, in place of those from its Offset on.
	Begin *transcript.Turn
	// Whole adds turns that have ended, in order, in place of those from the first one's Offset on.
	Whole []transcript.Turn
	// End replaces the events and the outcome of a turn.
	End *transcript.Turn
	// Runs are created or replaced.
	Runs []history.Run
	// Queue replaces its conversation's queue.
	Queue *promptqueue.Queue
}
