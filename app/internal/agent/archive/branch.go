package archive

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

// Branch copies a conversation up to the end of the turn that ref names. The copy has no session, so its engine is told the turns.
func (s *Service) Branch(ctx context.Context, id string, ref transcript.Ref) (history.Conversation, error) {
	source, err := s.store.Conversation(ctx, id)
	if err != nil {
		return source, err
	}
	last, err := s.end(ctx, id, &ref)
	if err != nil {
		return source, err
	}
	turns, err := s.Turns(ctx, id, last+1)
	if err != nil {
		return source, err
	}
	if len(turns) == 0 || turns[len(turns)-1].Outcome.State == "" {
		return source, refusal.New(refusal.Conflict, "That message has no answer yet. Branch when its run has ended.")
	}
	now := time.Now()
	branch := history.Conversation{
		ID: uuid.NewString(), Title: history.BranchTitle(source.Title), Workdir: source.Workdir, Model: source.Model, Mode: source.Mode,
		MessageCount: last + len(transcript.New(turns[len(turns)-1]).Messages()), CreatedAt: now, UpdatedAt: now,
	}
	for i := range turns {
		turns[i].RunID, turns[i].ConversationID = "branch-"+uuid.NewString(), branch.ID
	}
	if err := s.store.Commit(ctx, ports.HistoryChange{Conversation: &branch, Whole: turns}); err != nil {
		return source, err
	}
	return s.Announce(ctx, branch.ID)
}

// Turns returns all of a conversation's turns whose Offset is below before, oldest first.
func (s *Service) Turns(ctx context.Context, id string, before int) (turns []transcript.Turn, err error) {
	for turn, err := range s.backward(ctx, id, before) {
		if err != nil {
			return nil, err
		}
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return turns, nil
}
