package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/transcript"
)

// Turns implements ports.HistoryStore.
func (s *AgentStore) Turns(_ context.Context, conversationID string, before, limit int) ([]transcript.Turn, error) {
	turns := s.turnsWhere(func(t transcript.Turn) bool { return t.ConversationID == conversationID && t.Offset < before })
	slices.SortFunc(turns, func(a, b transcript.Turn) int { return b.Offset - a.Offset })
	return turns[:min(limit, len(turns))], nil
}

// TurnOfMessage implements ports.HistoryStore.
func (s *AgentStore) TurnOfMessage(_ context.Context, conversationID, messageID string) (transcript.Turn, error) {
	return firstOr(s.turnsWhere(func(t transcript.Turn) bool { return t.ConversationID == conversationID && t.MessageID == messageID }), history.ErrNoTurn)
}

// TurnOfRun implements ports.HistoryStore.
func (s *AgentStore) TurnOfRun(_ context.Context, runID string) (transcript.Turn, error) {
	return firstOr(s.turnsWhere(func(t transcript.Turn) bool { return t.RunID == runID }), history.ErrNoTurn)
}

func (s *AgentStore) turnsWhere(match func(transcript.Turn) bool) []transcript.Turn {
	defer s.lock()()
	turns := valuesWhere(s.turns, match)
	for i := range turns {
		turns[i].Events = slices.Clone(turns[i].Events)
	}
	return turns
}

// Run implements ports.HistoryStore.
func (s *AgentStore) Run(_ context.Context, id, clientRequestID string) (history.Run, error) {
	defer s.lock()()
	if run, ok := s.runs[id]; ok {
		return run, nil
	}
	return firstOr(valuesWhere(s.runs, func(r history.Run) bool { return clientRequestID != "" && r.ClientRequestID == clientRequestID }), history.ErrNoRun)
}

// UnreportedRuns implements ports.HistoryStore.
func (s *AgentStore) UnreportedRuns(context.Context) ([]history.Run, error) {
	defer s.lock()()
	runs := valuesWhere(s.runs, func(r history.Run) bool { return r.Phase == history.Running || r.Phase == history.Ended })
	slices.SortFunc(runs, func(a, b history.Run) int {
		return cmp.Or(a.UpdatedAt.Compare(b.UpdatedAt), cmp.Compare(a.Phase, b.Phase))
	})
	return runs, nil
}

// MarkReported implements ports.HistoryStore.
func (s *AgentStore) MarkReported(_ context.Context, runID string) error {
	defer s.lock()()
	if run := s.runs[runID]; run.Phase == history.Ended {
		run.Phase = history.Reported
		s.runs[runID] = run
	}
	return nil
}

// ForgetRuns implements ports.HistoryStore.
func (s *AgentStore) ForgetRuns(_ context.Context, before time.Time) error {
	defer s.lock()()
	maps.DeleteFunc(s.runs, func(_ string, r history.Run) bool {
		return (r.Phase == history.Reported || r.Phase == history.Dropped) && r.UpdatedAt.Before(before)
	})
	return nil
}

// Queues implements ports.HistoryStore.
func (s *AgentStore) Queues(context.Context) ([]promptqueue.Queue, error) {
	defer s.lock()()
	return valuesWhere(s.queues, func(q promptqueue.Queue) bool { return len(q.Items) > 0 }), nil
}
