// Package transcript turns what an engine said into the three views that the
// protocol wants: deltas, the projection and history messages. All three come
// from one fold over the same events, so they cannot disagree. Values are not
// safe for concurrent use.
package transcript

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/uploads"
)

// Turn is one prompt and everything that answered it.
type Turn struct {
	RunID          string
	ConversationID string
	MessageID      string
	// Offset is the number of messages before this turn in its conversation.
	Offset    int
	Prompt    string
	Files     []uploads.File
	StartedAt time.Time
	Model     Model
	Events    []Event
	// Outcome is zero while the turn runs.
	Outcome Outcome
}

// attachments is never null in JSON.
func (t Turn) attachments() []uploads.File { return append([]uploads.File{}, t.Files...) }

// Model names what answers a turn.
type Model struct {
	ProviderID   string `json:"providerId"`
	ProviderType string `json:"providerType"`
	Name         string `json:"name"`
}

// Event is one thing that an engine said; one field is set. Stores keep its
// JSON form, so the tags are part of the data format.
type Event struct {
	Text     string  `json:"text,omitempty"`
	Thinking string  `json:"thinking,omitempty"`
	Call     *Call   `json:"call,omitempty"`
	Result   *Result `json:"result,omitempty"`
	Usage    *Usage  `json:"usage,omitempty"`
}

// Call is a tool call. A later one with the same ID replaces it.
type Call struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Approval, if set, is what the user is being asked to allow.
	Approval string `json:"approval,omitempty"`
	// Asking marks a call whose arguments are questions that wait for the user.
	Asking bool `json:"asking,omitempty"`
}

// Result ends a call. The first for a call wins.
type Result struct {
	CallID  string `json:"callId"`
	Text    string `json:"text,omitempty"`
	IsError bool   `json:"isError,omitempty"`
	// Details is a JSON object that the agent itself has made, or empty.
	Details json.RawMessage `json:"details,omitempty"`
}

// Usage counts a turn's tokens.
type Usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
	Total      int64 `json:"totalTokens"`
	// ContextUsed of ContextSize tokens fill the model's window after the turn, if the engine says so.
	ContextUsed int64 `json:"contextUsed,omitempty"`
	ContextSize int64 `json:"contextSize,omitempty"`
}

// State is how a run ended.
type State string

// The three ways to end.
const (
	Completed State = "completed"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Outcome is the end of a run. Code and Message explain a failure.
type Outcome struct {
	State   State  `json:"state,omitempty"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// CutShort marks an answer that stopped at the model's length limit.
	CutShort bool `json:"cutShort,omitempty"`
}

// Ref points at a message. Clients only echo it.
type Ref struct {
	SegmentIndex int    `json:"segmentIndex"`
	MessageIndex int    `json:"messageIndex"`
	SegmentID    string `json:"segmentId"`
	MessageID    string `json:"messageId"`
	Role         string `json:"role"`
	ContentHash  string `json:"contentHash"`
}

// Ref returns the reference to the turn's prompt.
func (t Turn) Ref() Ref { return newRef(t.Offset, t.MessageID, "user", t.Prompt) }

// Matches reports whether ref names the turn's prompt. The index is only a hint.
func (t Turn) Matches(ref Ref) bool {
	ref.MessageIndex = t.Offset
	return ref == t.Ref()
}

// Engines compact their own context, so a conversation has a single segment.
const segmentID = "segment-0"

func newRef(index int, id, role, text string) Ref {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(role + "\x00" + text))
	return Ref{
		MessageIndex: index, SegmentID: segmentID, MessageID: id, Role: role,
		ContentHash: fmt.Sprintf("fnv1a32:%08x", hash.Sum32()),
	}
}

// Merge joins neighbouring pieces of text, and of thinking. The result folds
// to the same transcript.
func Merge(events []Event) []Event {
	var merged []Event
	for i := 0; i < len(events); {
		first := events[i]
		if first.Text == "" && first.Thinking == "" {
			merged = append(merged, first)
			i++
			continue
		}
		var text, thinking strings.Builder
		for ; i < len(events) && sameProse(first, events[i]); i++ {
			text.WriteString(events[i].Text)
			thinking.WriteString(events[i].Thinking)
		}
		merged = append(merged, Event{Text: text.String(), Thinking: thinking.String()})
	}
	return merged
}

func sameProse(a, b Event) bool {
	return (a.Text != "") == (b.Text != "") && (a.Thinking != "") == (b.Thinking != "")
}
