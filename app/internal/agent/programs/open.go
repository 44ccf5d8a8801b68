package programs

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

const replayedPrefix = "replayed-"

var errMovedOn = refusal.New(refusal.Conflict, "The conversation that has this session is in use. Open it again when its run has ended.")

// Open returns a conversation that has all of a listed session, and goes on in it.
func (s *Service) Open(ctx context.Context, providerID, sessionID, workdir string) (history.Conversation, error) {
	listed, err := s.list(ctx, workdir, false)
	if err != nil {
		return history.Conversation{}, err
	}
	// Only the engine's own word says where a session belongs, and so whether it is within the roots.
	at := slices.IndexFunc(listed.Sessions, func(each engines.Session) bool { return each.ProviderID == providerID && each.ID == sessionID })
	if at < 0 {
		return history.Conversation{}, refusal.New(refusal.NotFound, "The engine no longer lists that session.")
	}
	session := listed.Sessions[at]
	s.opening.Lock()
	defer s.opening.Unlock()
	holder, _, err := s.holder(ctx, session)
	if err != nil || holder.ID != "" && !session.WentOnAfter(holder.UpdatedAt) {
		return holder, err
	}
	replaying, cancel := context.WithTimeoutCause(ctx, askTimeout, errSilent)
	defer cancel()
	turns, err := s.parts.Engine.Replay(replaying, session)
	if err != nil {
		return holder, upstream(err)
	}
	if len(turns) == 0 {
		return holder, refusal.New(refusal.NotFound, "The engine has no messages in that session.")
	}
	change, err := s.take(ctx, session, holder, turns)
	if err != nil {
		return holder, err
	}
	err = s.parts.Chat.Between(ctx, holder.ID, func(ctx context.Context, running bool) error {
		if now, _, err := s.holder(ctx, session); err != nil || running || !now.UpdatedAt.Equal(holder.UpdatedAt) {
			return cmp.Or(err, errMovedOn)
		}
		return s.parts.History.Commit(ctx, change)
	})
	if err != nil {
		return holder, err
	}
	return s.parts.Archive.Announce(ctx, change.Conversation.ID)
}

// take adds to the holder what it lacks. Without one, or if the two do not line up, the turns become a new conversation.
func (s *Service) take(ctx context.Context, session engines.Session, holder history.Conversation, turns []transcript.Turn) (ports.HistoryChange, error) {
	kept, err := s.parts.Archive.Turns(ctx, holder.ID, math.MaxInt)
	if err != nil {
		return ports.HistoryChange{}, err
	}
	now, conversation := time.Now(), holder
	switch known := engines.Overlap(kept, turns); {
	case known == 0:
		installed := s.parts.Engine.Installed()
		at := slices.IndexFunc(installed, func(p settings.Provider) bool { return p.ID == session.ProviderID })
		if at < 0 {
			return ports.HistoryChange{}, refusal.New(refusal.NotFound, "That engine is no longer installed.")
		}
		conversation = history.Conversation{
			ID: uuid.NewString(), Title: cmp.Or(session.Title, history.FirstTitle(turns[0].Prompt)), Workdir: session.Workdir, Session: session.ID, CreatedAt: now,
			Model: transcript.Model{ProviderID: session.ProviderID, ProviderType: installed[at].Type, Name: installed[at].Models[0]},
		}
	case strings.HasPrefix(kept[len(kept)-1].RunID, replayedPrefix):
		// It may have been read while the engine was still answering.
		conversation.MessageCount, turns = kept[len(kept)-1].Offset, turns[known-1:]
	default:
		turns = turns[known:]
	}
	for i := range turns {
		turn, id := &turns[i], uuid.NewString()
		turn.RunID, turn.MessageID, turn.ConversationID, turn.Offset = replayedPrefix+id, "user-"+id, conversation.ID, conversation.MessageCount
		turn.Model, turn.StartedAt, turn.Outcome.State = conversation.Model, cmp.Or(session.UpdatedAt, now), transcript.Completed
		conversation.MessageCount += len(transcript.New(*turn).Messages())
	}
	conversation.UpdatedAt = slices.MaxFunc([]time.Time{now, session.UpdatedAt}, time.Time.Compare)
	return ports.HistoryChange{Conversation: &conversation, Whole: turns}, nil
}
