package chat

import (
	"context"
	"errors"
	"fmt"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/ports"
)

// Recover takes over from an earlier process: it fails the runs that were cut
// off, sends every end that the gateway lacks, and restores the queues.
func (s *Service) Recover(ctx context.Context) error {
	records, err := s.parts.Store.UnreportedRuns(ctx)
	if err != nil {
		return fmt.Errorf("read unfinished runs: %w", err)
	}
	for _, record := range records {
		if record.Phase == history.Running {
			record.Phase, record.Outcome = history.Ended, interrupted
			err = s.interrupt(ctx, record)
		}
		if err == nil {
			err = s.report(ctx, record)
		}
		if err != nil {
			return fmt.Errorf("recover run %s: %w", record.ID, err)
		}
	}
	queues, err := s.parts.Store.Queues(ctx)
	if err != nil {
		return fmt.Errorf("read queued prompts: %w", err)
	}
	for _, queue := range queues {
		s.adopt(queue)
	}
	return nil
}

func (s *Service) interrupt(ctx context.Context, record history.Run) error {
	turn, err := s.parts.Store.TurnOfRun(ctx, record.ID)
	if errors.Is(err, history.ErrNoTurn) {
		return s.commit(ctx, ports.HistoryChange{Runs: []history.Run{record}})
	}
	if err != nil {
		return err
	}
	conversation, err := s.parts.Store.Conversation(ctx, turn.ConversationID)
	if err != nil {
		return err
	}
	return conclude(ctx, s.parts, conversation, record, turn, record.Outcome)
}

// report sends the end of a run from history.
func (s *Service) report(ctx context.Context, record history.Run) error {
	turn, err := s.parts.Store.TurnOfRun(ctx, record.ID)
	switch {
	case errors.Is(err, history.ErrNoTurn):
		s.parts.Feed.Recover(record, nil)
	case err != nil:
		return err
	default:
		s.parts.Feed.Recover(record, &turn)
	}
	return nil
}
