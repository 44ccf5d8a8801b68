package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

// bindingPatience outlasts the default time that a run has to start.
const bindingPatience = 30 * time.Second

var errUnbound = errors.New("the session's first prompt has not started yet")

// find is the session that a client names, as far as the gateway knows it. Its key is canonical.
func (s *Service) find(ctx context.Context, c *routing.Client, address sessions.Address) (sessions.Session, error) {
	roster, err := s.Roster(ctx, c.Grant)
	if err != nil {
		return sessions.Session{}, err
	}
	key, err := roster.Parse(address.Key, address.AgentID)
	if err != nil {
		return sessions.Session{}, err
	}
	return s.known(ctx, key)
}

func (s *Service) known(ctx context.Context, key sessions.Key) (sessions.Session, error) {
	session, err := s.stored(ctx, key)
	if err != nil || session.Conversation != "" {
		return session, err
	}
	id := s.Chat.Conversation(key.Agent, key.Name)
	aliased, err := s.Store.SessionOf(ctx, key.Agent, cmp.Or(id, key.Name))
	if errors.Is(err, sessions.ErrUnknown) {
		session.Conversation = id
		return session, nil
	}
	return aliased, err
}

// stored returns a blank session for a key that has none. It completes a binding that the journal has and the store lacks.
func (s *Service) stored(ctx context.Context, key sessions.Key) (sessions.Session, error) {
	return s.edit(ctx, key, func(session sessions.Session) (sessions.Session, error) { return session, nil })
}

// edit stores what change makes of a session, if that is anything new.
func (s *Service) edit(ctx context.Context, key sessions.Key, change func(sessions.Session) (sessions.Session, error)) (sessions.Session, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	before, err := s.Store.Session(ctx, key)
	if errors.Is(err, sessions.ErrUnknown) {
		before, err = sessions.Session{Key: key}, nil
	}
	if err != nil {
		return before, fmt.Errorf("read the session: %w", err)
	}
	after := before
	if receipt, ok := s.Chat.Find(key.Agent, before.PendingKey); ok && receipt.Conversation != "" {
		after.Conversation, after.PendingKey = receipt.Conversation, ""
	}
	switch after, err = change(after); {
	case err != nil || after == before:
	case after == sessions.Session{Key: key}:
		err = s.Store.DeleteSession(ctx, key)
	default:
		err = s.Store.SaveSession(ctx, after)
	}
	return after, err
}

// awaitBinding returns the session once it has a conversation, or no prompt is on its way to make one.
func (s *Service) awaitBinding(ctx context.Context, key sessions.Key) (sessions.Session, error) {
	patience := time.NewTimer(bindingPatience)
	defer patience.Stop()
	for {
		s.mu.Lock()
		updated := s.updated
		s.mu.Unlock()
		session, err := s.known(ctx, key)
		if err != nil || session.Conversation != "" || !s.pending(session) {
			return session, err
		}
		select {
		case <-updated:
		case <-patience.C:
			return session, errUnbound
		case <-ctx.Done():
			return session, ctx.Err()
		}
	}
}

func (s *Service) pending(session sessions.Session) bool {
	receipt, _ := s.Chat.Find(session.Agent, session.PendingKey)
	note, conversation, known := s.Chat.Locate(session.Agent, receipt.RunID)
	return known && (note.Open() || conversation != "")
}

// Recover completes the bindings that a restart interrupted, while the journal still has their receipts.
// One that it cannot is tried again when its session is used.
func (s *Service) Recover(ctx context.Context) {
	registered, err := s.Directory.Registrations(ctx)
	s.logFailure("", err)
	for _, agent := range registered {
		all, err := s.Store.Sessions(ctx, agent.Agent)
		s.logFailure(agent.Agent, err)
		for _, session := range all {
			if session.PendingKey != "" {
				s.settle(ctx, session.Key)
			}
		}
	}
}

// settle stores what became of a session's first prompt. One that the journal has forgotten can no longer be bound.
func (s *Service) settle(ctx context.Context, key sessions.Key) {
	if s.Peers.Reach(ctx, key.Agent) != nil { // the prompt may have been stored
		return
	}
	_, err := s.edit(ctx, key, func(session sessions.Session) (sessions.Session, error) {
		if _, sent := s.Chat.Find(key.Agent, session.PendingKey); !sent {
			session.PendingKey = ""
		}
		return session, nil
	})
	s.logFailure(key.Agent, err)
}

func (s *Service) logFailure(agent agents.ID, err error) {
	if err != nil {
		s.Log.Error("cannot read or store a session", "agent_id", agent, "error", err)
	}
}

// Patch changes a session's settings.
func (s *Service) Patch(ctx context.Context, c *routing.Client, address sessions.Address, patch sessions.Patch) (row sessions.Row, err error) {
	found, err := s.find(ctx, c, address)
	if err != nil {
		return row, err
	}
	session, err := s.edit(ctx, found.Key, patch.Apply)
	if err != nil {
		return row, err
	}
	session.Conversation = cmp.Or(session.Conversation, found.Conversation)
	s.Router.Wait(func(d *routing.Dispatcher, now time.Time) {
		row = d.Current(session.Key, s.row(session, sessions.Summary{UpdatedAt: now.UnixMilli()}))
		d.Changed(session.Key, row, routing.Patched, now)
	})
	s.Peers.Patched(session.Key)
	return row, nil
}

// Reload takes word that another gateway has patched a session.
func (s *Service) Reload(key sessions.Key) {
	s.Router.Do(func(d *routing.Dispatcher, now time.Time) {
		session, err := s.known(context.Background(), key)
		s.logFailure(key.Agent, err)
		d.Changed(key, s.row(session, sessions.Summary{UpdatedAt: now.UnixMilli()}), routing.Patched, now)
	})
}

// Changed takes an agent's news of a conversation. It waits its turn behind the binding that may name it.
func (s *Service) Changed(agent agents.ID, change sessions.Change) {
	if change.ID == "" {
		return
	}
	s.Chat.After(agent, func() {
		s.Router.Do(func(d *routing.Dispatcher, now time.Time) {
			ctx := context.Background()
			session, reason := s.ofConversation(ctx, agent, change.ID), routing.Patched
			switch {
			case change.Deleted:
				_, err := s.edit(ctx, session.Key, func(sessions.Session) (sessions.Session, error) { return sessions.Session{Key: session.Key}, nil })
				s.logFailure(agent, err)
				reason = routing.Deleted
			case change.CreatedAt == change.UpdatedAt:
				reason = routing.Created
			}
			d.Changed(session.Key, s.row(session, change.Summary), reason, now)
		})
	})
}

// ofConversation is a conversation's session: under its alias if it has one, else under its id.
func (s *Service) ofConversation(ctx context.Context, agent agents.ID, conversation string) sessions.Session {
	session, err := s.Store.SessionOf(ctx, agent, conversation)
	if errors.Is(err, sessions.ErrUnknown) {
		session, err = s.stored(ctx, sessions.KeyOf(agent, conversation))
	}
	if s.logFailure(agent, err); err != nil {
		session = sessions.Session{Key: sessions.KeyOf(agent, conversation)}
	}
	session.Conversation = conversation
	return session
}
