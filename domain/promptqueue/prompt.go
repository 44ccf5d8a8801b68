package promptqueue

import (
	"time"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/domain/uploads"
)

const (
	maxPromptBytes = 1 << 20
	maxIDBytes     = 256
)

// Prompt is a command to start a run. Stores keep its JSON form, so the tags
// are part of the data format.
type Prompt struct {
	RunID           string `json:"runId"`
	ClientRequestID string `json:"clientRequestId,omitempty"`
	// ConversationID is empty for the first prompt of a conversation.
	ConversationID string         `json:"conversationId"`
	Text           string         `json:"text"`
	Files          []uploads.File `json:"files,omitempty"`
	// Model and Workdir are zero where the sender left the choice to the agent.
	Model   transcript.Model `json:"model,omitzero"`
	Workdir string           `json:"workdir,omitempty"`
	// Mode, if set, is the engine's mode from this turn on.
	Mode string `json:"mode,omitempty"`
	// Title is set on a prompt that the agent gives itself, and names the conversation that it begins.
	Title string `json:"title,omitempty"`
	// Replaces is the prompt that this one edits.
	Replaces   *transcript.Ref `json:"replaces,omitempty"`
	ReceivedAt time.Time       `json:"receivedAt"`
}

// Empty reports whether the prompt has neither text nor files.
func (p Prompt) Empty() bool { return p.Text == "" && len(p.Files) == 0 }

// Validate checks what can be checked without looking anything up.
func (p Prompt) Validate() error {
	switch {
	case p.RunID == "" || max(len(p.RunID), len(p.ClientRequestID), len(p.ConversationID), len(p.Mode)) > maxIDBytes:
		return refusal.New(refusal.Invalid, "a command needs a run id, and ids of at most %d bytes", maxIDBytes)
	case p.Empty():
		return refusal.New(refusal.Invalid, "The message is empty.")
	case len(p.Text) > maxPromptBytes:
		return refusal.New(refusal.TooLarge, "The message is over %d MiB. Put long text in a file and name the file.", maxPromptBytes>>20)
	case len(p.Files) > uploads.MaxPerMessage:
		return refusal.New(refusal.TooLarge, "A message can have at most %d attachments.", uploads.MaxPerMessage)
	case p.Replaces != nil && p.ConversationID == "":
		return refusal.New(refusal.Invalid, "an edit needs a conversation")
	}
	return nil
}

// Request is an action on a conversation's queue, or the answer to an approval.
type Request struct {
	Action         string
	ConversationID string
	ItemID         string
	Direction      string
	Revision       uint64
	DraftJSON      string
	AnswerJSON     string
	FilesJSON      string
	// RunID, if set, is the only run that an answer is meant for.
	RunID string
}

// Snapshot is a queue as clients see it.
type Snapshot struct {
	ConversationID string
	Revision       uint64
	JSON           []byte
}
