package sessions

import (
	"iter"
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
)

// Address is a session as a client names it. AgentID may be empty.
type Address struct{ Key, AgentID string }

// Prompt is a message for a session.
type Prompt struct {
	Address
	Message, IdempotencyKey string
	// Thinking is a level of reasoning, or empty.
	Thinking string
	Hidden   bool
}

// Query selects sessions. Its texts may be empty.
type Query struct {
	AgentID string
	// Search is part of a key or a title, in any letter case.
	Search    string
	SpawnedBy string
}

// Change is an agent's news of a conversation.
type Change struct {
	Summary
	Deleted bool
}

// Selects reports whether q asks for a session.
func (q Query) Selects(key Key, row Row) bool {
	search, parent := strings.ToLower(strings.TrimSpace(q.Search)), strings.TrimSpace(q.SpawnedBy)
	found := strings.Contains(strings.ToLower(key.String()), search) || strings.Contains(strings.ToLower(row.Title), search)
	return found && (parent == "" || strings.EqualFold(parent, row.SpawnedBy))
}

// Pair yields each of an agent's conversations with its session, and then the stored sessions that have none yet.
func Pair(agent agents.ID, stored []Session, conversations []Summary) iter.Seq2[Session, Summary] {
	bound, unbound := map[string]Session{}, map[Key]Session{}
	for _, s := range stored {
		if s.Conversation != "" {
			bound[s.Conversation] = s
		} else if s.SpawnedBy != "" || s.Verbosity != "" {
			unbound[s.Key] = s
		}
	}
	return func(yield func(Session, Summary) bool) {
		for _, summary := range conversations {
			s, aliased := bound[summary.ID]
			if key := KeyOf(agent, summary.ID); !aliased {
				s = unbound[key]
				s.Key, s.Conversation = key, summary.ID
				delete(unbound, key)
			}
			if !yield(s, summary) {
				return
			}
		}
		for _, s := range unbound {
			if !yield(s, Summary{}) {
				return
			}
		}
	}
}

// Refusal is an agent's own error.
type Refusal string

func (r Refusal) Error() string { return string(r) }
