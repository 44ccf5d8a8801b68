package chat

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// Submit starts a prompt or queues it. With interrupt it goes first and stops
// the running turn. What became of it, a refusal too, is told through the feed.
func (s *Service) Submit(ctx context.Context, prompt promptqueue.Prompt, interrupt bool) error {
	return s.do(ctx, func(ctx context.Context) error {
		known, err := s.parts.Store.Run(ctx, prompt.RunID, prompt.ClientRequestID)
		switch {
		case err == nil:
			s.repeat(ctx, known, prompt)
			return nil
		case errors.Is(err, history.ErrNoRun):
			prompt.ReceivedAt = time.Now()
			err = s.admit(ctx, prompt, interrupt)
		}
		if err != nil {
			s.refuse(ctx, prompt, err)
		}
		return nil
	})
}

// Refuse fails a command that the link could not turn into a prompt.
func (s *Service) Refuse(prompt promptqueue.Prompt, code, message string) {
	s.parts.Feed.Drop(dropped(prompt, transcript.Outcome{State: transcript.Failed, Code: code, Message: message}))
}

func (s *Service) admit(ctx context.Context, prompt promptqueue.Prompt, interrupt bool) error {
	err := prompt.Validate()
	if err == nil {
		prompt.Files, err = s.staged(prompt.Files)
	}
	if err != nil {
		return err
	}
	id := prompt.ConversationID
	current, queue := s.running[id], s.queue(id)
	if current == nil && len(queue.Items) == 0 {
		return s.start(ctx, prompt, nil)
	}
	queue, err = queue.Add(prompt, interrupt)
	if err != nil {
		return err
	}
	record := recordOf(prompt, history.Queued)
	if err := s.commit(ctx, ports.HistoryChange{Runs: []history.Run{record}, Queue: &queue}); err != nil {
		return err
	}
	for _, step := range []producer.Step{producer.Delivered, producer.Claimed, producer.Queued} {
		s.parts.Feed.Step(record, step)
	}
	if interrupt && current != nil {
		current.stop(cancelled)
	}
	s.advance(ctx, id)
	return nil
}

// repeat answers a command that was taken before with how its run stands.
func (s *Service) repeat(ctx context.Context, known history.Run, prompt promptqueue.Prompt) {
	if known.ID != prompt.RunID {
		// Only a gateway that lost its memory gives one prompt two run ids.
		s.Refuse(prompt, "duplicate_request", "The agent already has this message, so it was not run again.")
		return
	}
	switch known.Phase {
	case history.Queued:
		s.parts.Feed.Step(known, producer.Queued)
	case history.Running:
		s.parts.Feed.Restate(known.ID)
	case history.Dropped:
		s.parts.Feed.Drop(known)
	case history.Ended, history.Reported:
		if err := s.report(ctx, known); err != nil {
			s.parts.Log.Error("cannot read a finished run", "run_id", known.ID, "error", err)
		}
	}
}

// refuse ends a prompt that cannot start. It is told even if it cannot be stored.
func (s *Service) refuse(ctx context.Context, prompt promptqueue.Prompt, cause error) {
	record := dropped(prompt, s.failure(prompt, cause))
	if prompt.Validate() == nil { // an invalid one would only be refused again
		if err := s.commit(ctx, ports.HistoryChange{Runs: []history.Run{record}}); err != nil {
			s.parts.Log.Error("cannot store a refusal", "run_id", record.ID, "error", err)
		}
	}
	s.parts.Feed.Drop(record)
}

func (s *Service) failure(prompt promptqueue.Prompt, cause error) transcript.Outcome {
	if refusal.KindOf(cause) == refusal.Internal {
		s.parts.Log.Error("cannot start a run", "run_id", prompt.RunID, "error", cause)
		return unsaved
	}
	code := "desktop_runtime_rejected"
	if prompt.Empty() {
		code = "empty_remote_message"
	}
	return transcript.Outcome{State: transcript.Failed, Code: code, Message: cause.Error()}
}

// Cancel stops a conversation's turn and holds its queue. If runID names
// another run that the agent knows, only that run is affected: a cancel that
// arrives late must not stop its successor.
func (s *Service) Cancel(ctx context.Context, conversationID, runID string) error {
	return s.do(ctx, func(ctx context.Context) error {
		known, err := s.parts.Store.Run(ctx, runID, "")
		if err == nil {
			conversationID = known.ConversationID
		}
		current := s.running[conversationID]
		switch {
		case err == nil && known.Phase == history.Queued:
			return s.withdraw(ctx, s.queue(conversationID), promptqueue.ItemID(runID))
		case err == nil && known.Phase != history.Running:
			s.repeat(ctx, known, promptqueue.Prompt{RunID: runID})
			return nil
		case current != nil:
			current.stop(cancelled)
			return s.hold(ctx, conversationID)
		case !errors.Is(err, history.ErrNoRun):
			return err
		}
		// The command may still come, and must then not run.
		record := dropped(promptqueue.Prompt{RunID: runID, ConversationID: conversationID}, cancelled)
		defer s.parts.Feed.Drop(record)
		return s.commit(ctx, ports.HistoryChange{Runs: []history.Run{record}})
	})
}

func recordOf(prompt promptqueue.Prompt, phase history.Phase) history.Run {
	return history.Run{
		ID: prompt.RunID, ClientRequestID: prompt.ClientRequestID, ConversationID: prompt.ConversationID,
		Phase: phase, UpdatedAt: time.Now(),
	}
}

func dropped(prompt promptqueue.Prompt, outcome transcript.Outcome) history.Run {
	record := recordOf(prompt, history.Dropped)
	record.Outcome = outcome
	return record
}
