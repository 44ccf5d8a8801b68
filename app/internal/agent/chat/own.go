package chat

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

// The feed holds each run until the gateway has its end, and a schedule goes on while the gateway is away.
const maxUnreported = 500

// Ask begins a conversation with a prompt that has a Title. wait returns how the run ended, and its answer.
func (s *Service) Ask(ctx context.Context, prompt promptqueue.Prompt) (conversationID string, wait func() (transcript.Outcome, string), err error) {
	prompt.RunID, prompt.ReceivedAt = "scheduled-"+uuid.NewString(), time.Now()
	var started *run
	err = s.do(ctx, func(ctx context.Context) error {
		if waiting, err := s.parts.Store.UnreportedRuns(ctx); err != nil {
			return err
		} else if len(waiting) >= maxUnreported {
			return refusal.New(refusal.Busy, "The gateway has yet to be told of %d runs. Scheduled prompts go on when it is back.", maxUnreported)
		}
		if err := s.start(ctx, prompt, nil); err != nil {
			return err
		}
		for id, r := range s.running {
			if r.record.ID == prompt.RunID {
				conversationID, started = id, r
			}
		}
		return nil
	})
	return conversationID, func() (transcript.Outcome, string) {
		<-started.retired
		return started.outcome, transcript.New(started.turn).Answer()
	}, err
}

// Between does work on a conversation while no run of it can start or end. running says whether it has one.
func (s *Service) Between(ctx context.Context, id string, work func(ctx context.Context, running bool) error) error {
	return s.do(ctx, func(ctx context.Context) error { return work(ctx, s.running[id] != nil) })
}
