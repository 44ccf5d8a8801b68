// Package history describes what an agent remembers: conversations, and the
// runs that it was asked for.
package history

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

const (
	firstTitleChars = 48
	maxTitleChars   = 200
	defaultPageSize = 80
	maxPageSize     = 200
)

// The refusals that stores and use cases share.
var (
	ErrNoConversation = refusal.New(refusal.NotFound, "conversation not found")
	ErrNoShare        = refusal.New(refusal.NotFound, "share not found")
	ErrNoRun          = refusal.New(refusal.NotFound, "run not found")
	ErrNoTurn         = refusal.New(refusal.NotFound, "base_message_ref did not match a stable user message in history")
)

// Conversation is a conversation without its turns.
type Conversation struct {
	ID           string
	Title        string
	Workdir      string
	Model        transcript.Model
	MessageCount int
	// Session names an engine session that knows exactly the stored turns.
	Session string
	// Mode is the one that its engine was last in, if that has modes.
	Mode      string
	Share     Share
	CreatedAt time.Time
	UpdatedAt time.Time
	PinnedAt  time.Time // zero: not pinned
}

// FirstTitle names a conversation after its first prompt.
func FirstTitle(prompt string) string {
	title := []rune(strings.Join(strings.Fields(prompt), " "))
	if len(title) > firstTitleChars {
		return string(title[:firstTitleChars]) + "..."
	}
	return string(title)
}

// BranchTitle names a copy of a conversation.
func BranchTitle(title string) string {
	const mark = " (branch)"
	kept := []rune(strings.TrimSuffix(title, mark))
	return string(kept[:min(len(kept), maxTitleChars-len(mark))]) + mark
}

// ParseTitle checks a title that a user typed.
func ParseTitle(title string) (string, error) {
	switch title = strings.TrimSpace(title); {
	case title == "":
		return "", refusal.New(refusal.Invalid, "a title cannot be blank")
	case utf8.RuneCountInString(title) > maxTitleChars:
		return "", refusal.New(refusal.TooLarge, "a title can have at most %d characters", maxTitleChars)
	}
	return title, nil
}

// Query selects a page of conversations: pinned ones first, latest pin first,
// then the most recently updated, then by id.
type Query struct {
	Skip, Limit int
	// Workdir, if set, must match exactly.
	Workdir *string
	// Shared selects only those that are public.
	Shared bool
}

// Page returns the query for a page counted from 1. Zero means the default.
func Page(page, size int) Query {
	if size <= 0 {
		size = defaultPageSize
	}
	size = min(size, maxPageSize)
	return Query{Skip: (max(page, 1) - 1) * size, Limit: size}
}

// Workdir is a folder that has conversations.
type Workdir struct {
	Path          string
	Conversations int
	UpdatedAt     time.Time
}

// Excerpt is the end of a conversation, or of its part before some message.
type Excerpt struct {
	Conversation Conversation
	// MessagesJSON is an array of the last Returned of Total messages.
	MessagesJSON    []byte
	Returned, Total int
}
