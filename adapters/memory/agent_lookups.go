package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/transcript"
)

// Document implements ports.SettingsStore.
func (s *AgentStore) Document(_ context.Context, name string) ([]byte, error) {
	defer s.lock()()
	return slices.Clone(s.documents[name]), nil
}

// SaveDocument implements ports.SettingsStore.
func (s *AgentStore) SaveDocument(_ context.Context, name string, data []byte) error {
	defer s.lock()()
	s.documents[name] = slices.Clone(data)
	return nil
}

// SetShare implements ports.HistoryStore.
func (s *AgentStore) SetShare(_ context.Context, id string, share history.Share) error {
	return s.amend(id, func(c *history.Conversation) { c.Share = share })
}

// ConversationOfShare implements ports.HistoryStore.
func (s *AgentStore) ConversationOfShare(_ context.Context, token string) (history.Conversation, error) {
	defer s.lock()()
	return firstOr(valuesWhere(s.conversations, func(c history.Conversation) bool { return token != "" && c.Share.Token == token }), history.ErrNoShare)
}

// ConversationOfSession implements ports.HistoryStore.
func (s *AgentStore) ConversationOfSession(_ context.Context, providerID, session string) (string, error) {
	defer s.lock()()
	return s.sessions[[2]string{providerID, session}], nil
}

// Search implements ports.HistoryStore.
func (s *AgentStore) Search(_ context.Context, search history.Search, limit int) (matches []history.Match, err error) {
	turns := s.turnsWhere(func(t transcript.Turn) bool { return search.Finds(history.Searchable(t)) })
	slices.SortFunc(turns, func(a, b transcript.Turn) int { return a.Offset - b.Offset })
	runs := map[string]string{}
	for _, turn := range turns {
		runs[turn.ConversationID] = turn.RunID
	}
	defer s.lock()()
	found := valuesWhere(s.conversations, func(c history.Conversation) bool { return runs[c.ID] != "" || search.Finds(c.Title) })
	slices.SortFunc(found, func(a, b history.Conversation) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID))
	})
	for _, c := range found[:min(limit, len(found))] {
		matches = append(matches, history.Match{Conversation: c, RunID: runs[c.ID]})
	}
	return matches, nil
}
