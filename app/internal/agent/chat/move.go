package chat

import (
	"context"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

// Move gives a conversation another folder, in which its next turn runs.
func (s *Service) Move(ctx context.Context, id, workdir string) (moved history.Conversation, err error) {
	if workdir == "" {
		return moved, refusal.New(refusal.Invalid, "cwd cannot be blank")
	}
	if workdir, err = s.parts.Workspace.Workdir(workdir); err != nil {
		return moved, err
	}
	err = s.do(ctx, func(ctx context.Context) (err error) {
		if moved, err = s.parts.Store.Conversation(ctx, id); err != nil || moved.Workdir == workdir {
			return err
		}
		if s.running[id] != nil {
			return refusal.New(refusal.Conflict, "The conversation is running. Move it when its turn has ended.")
		}
		// An engine's session belongs to the folder in which it began.
		moved.Workdir, moved.Session = workdir, ""
		if err := s.commit(ctx, ports.HistoryChange{Conversation: &moved}); err != nil {
			return err
		}
		s.parts.Feed.Saved(moved)
		return nil
	})
	return moved, err
}
