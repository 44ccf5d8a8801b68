package programs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/settings"
)

const (
	// Asking starts every engine, and a phone's page reconnects often.
	listedFor   = 2 * time.Minute
	maxSessions = 200
)

// listing is what the engines last said.
type listing struct {
	workdir   string
	providers []string
	at        time.Time
	engines.Listing
}

// Sessions returns, latest first, the engines' own sessions that are within the
// roots and hold something that no conversation has.
func (s *Service) Sessions(ctx context.Context, workdir string, afresh bool) (engines.Listing, error) {
	listed, err := s.list(ctx, workdir, afresh)
	if err != nil {
		return engines.Listing{}, err
	}
	var sessions []engines.Session
	for _, session := range listed.Sessions {
		holder, known, err := s.holder(ctx, session)
		if err != nil {
			return engines.Listing{}, err
		}
		// One that a conversation has left behind, or that was deleted with it, stays hidden.
		if fresh := !known && !session.Ours || holder.ID != "" && session.WentOnAfter(holder.UpdatedAt); fresh && len(sessions) < maxSessions {
			sessions = append(sessions, session)
		}
	}
	listed.Sessions = sessions
	return listed.Listing, nil
}

// holder returns the conversation that has a session now, if any, and whether any ever had it.
func (s *Service) holder(ctx context.Context, session engines.Session) (_ history.Conversation, known bool, err error) {
	id, err := s.parts.History.ConversationOfSession(ctx, session.ProviderID, session.ID)
	if err != nil || id == "" {
		return history.Conversation{}, false, err
	}
	conversation, err := s.parts.History.Conversation(ctx, id)
	if errors.Is(err, history.ErrNoConversation) || err == nil && conversation.Session != session.ID {
		return history.Conversation{}, true, nil
	}
	return conversation, true, err
}

func (s *Service) list(ctx context.Context, workdir string, afresh bool) (listing, error) {
	workdir, err := s.parts.Workspace.Workdir(workdir)
	if err != nil {
		return listing{}, err
	}
	asked, installed := time.Now(), s.parts.Engine.Installed()
	next := listing{workdir: workdir}
	for _, provider := range installed {
		next.providers = append(next.providers, provider.ID)
	}
	s.listing.Lock()
	defer s.listing.Unlock()
	recent := s.listed.at.After(asked) || !afresh && asked.Sub(s.listed.at) < listedFor
	if recent && s.listed.workdir == workdir && slices.Equal(s.listed.providers, next.providers) {
		return s.listed, nil
	}
	var asking sync.WaitGroup
	found, failures := make([][]engines.Session, len(installed)), make([]error, len(installed))
	for i, provider := range installed {
		asking.Go(func() { found[i], failures[i] = s.sessionsOf(ctx, provider, workdir) })
	}
	asking.Wait()
	for _, failure := range failures {
		if failure == nil {
			next.CanList = true
		} else if !errors.Is(failure, engines.ErrNoSessions) {
			next.Problems = append(next.Problems, failure.Error())
		}
	}
	next.at, next.Sessions = time.Now(), slices.Concat(found...)
	slices.SortStableFunc(next.Sessions, func(a, b engines.Session) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	if ctx.Err() == nil {
		s.listed = next
	}
	return next, ctx.Err()
}

func (s *Service) sessionsOf(ctx context.Context, provider settings.Provider, workdir string) (reachable []engines.Session, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, listTimeout, errors.New(provider.Name+" did not list its sessions in time"))
	defer cancel()
	sessions, err := s.parts.Engine.Sessions(ctx, provider.ID, workdir)
	for _, session := range sessions {
		if folder, err := s.parts.Workspace.Workdir(session.Workdir); err == nil && session.Workdir != "" {
			session.Workdir = folder
			reachable = append(reachable, session)
		}
	}
	return reachable, err
}
