package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/previews"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// AgentStore is a ports.HistoryStore and a ports.SettingsStore.
type AgentStore struct {
	mu            sync.Mutex
	id            string
	settings      []byte
	tunnels       previews.List
	conversations map[string]history.Conversation
	turns         map[string]transcript.Turn // by run
	runs          map[string]history.Run
	queues        map[string]promptqueue.Queue
	documents     map[string][]byte
	sessions      map[[2]string]string // by provider and session
}

// NewAgentStore returns an empty store.
func NewAgentStore() *AgentStore {
	return &AgentStore{
		conversations: map[string]history.Conversation{}, turns: map[string]transcript.Turn{},
		runs: map[string]history.Run{}, queues: map[string]promptqueue.Queue{},
		documents: map[string][]byte{}, sessions: map[[2]string]string{},
	}
}

func (s *AgentStore) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// AgentID implements ports.SettingsStore.
func (s *AgentStore) AgentID(context.Context) (string, error) {
	defer s.lock()()
	return s.id, nil
}

// SaveAgentID implements ports.SettingsStore.
func (s *AgentStore) SaveAgentID(_ context.Context, id string) error {
	defer s.lock()()
	s.id = id
	return nil
}

// Settings implements ports.SettingsStore.
func (s *AgentStore) Settings(context.Context) ([]byte, error) {
	defer s.lock()()
	return slices.Clone(s.settings), nil
}

// SaveSettings implements ports.SettingsStore.
func (s *AgentStore) SaveSettings(_ context.Context, stored []byte) error {
	defer s.lock()()
	s.settings = slices.Clone(stored)
	return nil
}

// Tunnels implements ports.SettingsStore.
func (s *AgentStore) Tunnels(context.Context) (previews.List, error) {
	defer s.lock()()
	return slices.Clone(s.tunnels), nil
}

// SaveTunnels implements ports.SettingsStore.
func (s *AgentStore) SaveTunnels(_ context.Context, list previews.List) error {
	defer s.lock()()
	s.tunnels = slices.Clone(list)
	return nil
}

// Commit implements ports.HistoryStore.
func (s *AgentStore) Commit(_ context.Context, change ports.HistoryChange) error {
	defer s.lock()()
	if change.End != nil {
		turn, ok := s.turns[change.End.RunID]
		if !ok {
			return history.ErrNoTurn
		}
		turn.Events, turn.Outcome = slices.Clone(change.End.Events), change.End.Outcome
		s.turns[turn.RunID] = turn
	}
	if change.Conversation != nil {
		c := *change.Conversation
		if old, ok := s.conversations[c.ID]; ok {
			c.Title, c.PinnedAt, c.CreatedAt, c.Share = old.Title, old.PinnedAt, old.CreatedAt, old.Share
		}
		if c.Session != "" {
			s.sessions[[2]string{c.Model.ProviderID, c.Session}] = c.ID
		}
		s.conversations[c.ID] = c
	}
	if turn := change.Begin; turn != nil {
		s.dropTurns(turn.ConversationID, turn.Offset)
		s.turns[turn.RunID] = *turn
	}
	for _, turn := range change.Whole {
		s.dropTurns(turn.ConversationID, turn.Offset)
		s.turns[turn.RunID] = turn
	}
	if queue := change.Queue; queue != nil {
		s.queues[queue.ConversationID] = *queue
	}
	for _, run := range change.Runs {
		s.runs[run.ID] = run
	}
	return nil
}

func (s *AgentStore) dropTurns(conversationID string, from int) {
	maps.DeleteFunc(s.turns, func(_ string, t transcript.Turn) bool { return t.ConversationID == conversationID && t.Offset >= from })
}

// Append implements ports.HistoryStore.
func (s *AgentStore) Append(_ context.Context, runID string, events []transcript.Event) error {
	defer s.lock()()
	turn, ok := s.turns[runID]
	if !ok {
		return history.ErrNoTurn
	}
	turn.Events = append(turn.Events, events...)
	s.turns[runID] = turn
	return nil
}

// Conversation implements ports.HistoryStore.
func (s *AgentStore) Conversation(_ context.Context, id string) (history.Conversation, error) {
	defer s.lock()()
	return firstOr(valuesWhere(s.conversations, func(c history.Conversation) bool { return c.ID == id }), history.ErrNoConversation)
}

// Conversations implements ports.HistoryStore.
func (s *AgentStore) Conversations(_ context.Context, query history.Query) ([]history.Conversation, int, error) {
	defer s.lock()()
	all := valuesWhere(s.conversations, func(c history.Conversation) bool {
		return (query.Workdir == nil || c.Workdir == *query.Workdir) && (!query.Shared || c.Share.Token != "")
	})
	slices.SortFunc(all, func(a, b history.Conversation) int {
		return cmp.Or(b.PinnedAt.Compare(a.PinnedAt), b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID))
	})
	return all[min(query.Skip, len(all)):min(query.Skip+query.Limit, len(all))], len(all), nil
}

// Workdirs implements ports.HistoryStore.
func (s *AgentStore) Workdirs(context.Context) ([]history.Workdir, error) {
	defer s.lock()()
	byPath := map[string]history.Workdir{}
	for _, c := range s.conversations {
		w := byPath[c.Workdir]
		if c.UpdatedAt.After(w.UpdatedAt) {
			w.UpdatedAt = c.UpdatedAt
		}
		byPath[c.Workdir] = history.Workdir{Path: c.Workdir, Conversations: w.Conversations + 1, UpdatedAt: w.UpdatedAt}
	}
	delete(byPath, "")
	return slices.SortedFunc(maps.Values(byPath), func(a, b history.Workdir) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.Path, b.Path))
	}), nil
}

// Rename implements ports.HistoryStore.
func (s *AgentStore) Rename(_ context.Context, id, title string) error {
	return s.amend(id, func(c *history.Conversation) { c.Title = title })
}

// Pin implements ports.HistoryStore.
func (s *AgentStore) Pin(_ context.Context, id string, at time.Time) error {
	return s.amend(id, func(c *history.Conversation) { c.PinnedAt = at })
}

func (s *AgentStore) amend(id string, edit func(*history.Conversation)) error {
	defer s.lock()()
	c, ok := s.conversations[id]
	if !ok {
		return history.ErrNoConversation
	}
	edit(&c)
	s.conversations[id] = c
	return nil
}

// Delete implements ports.HistoryStore.
func (s *AgentStore) Delete(_ context.Context, id string) error {
	defer s.lock()()
	if _, ok := s.conversations[id]; !ok {
		return history.ErrNoConversation
	}
	delete(s.conversations, id)
	delete(s.queues, id)
	s.dropTurns(id, 0)
	return nil
}

func valuesWhere[V any](all map[string]V, match func(V) bool) (found []V) {
	for _, value := range all {
		if match(value) {
			found = append(found, value)
		}
	}
	return found
}

func firstOr[V any](found []V, missing error) (first V, err error) {
	if len(found) == 0 {
		return first, missing
	}
	return found[0], nil
}
