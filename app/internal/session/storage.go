package session

import (
	"cmp"
	"context"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
)

// storage answers the router's questions.
type storage struct{ *Service }

func (s storage) SessionOf(run routing.Run, conversation string) string {
	if conversation == "" {
		return ""
	}
	return s.ofConversation(context.Background(), run.Agent, conversation).Name
}

func (s storage) ConversationOf(key sessions.Key) string {
	session, err := s.known(context.Background(), key)
	s.logFailure(key.Agent, err)
	return session.Conversation
}

func (s storage) Parent(key sessions.Key) (string, error) {
	session, err := s.stored(context.Background(), key)
	return session.SpawnedBy, err
}

func (s storage) Describe(key sessions.Key, conversation string) sessions.Row {
	session, err := s.stored(context.Background(), key)
	s.logFailure(key.Agent, err)
	session.Key, session.Conversation = key, cmp.Or(conversation, session.Conversation)
	return s.row(session, sessions.Summary{})
}

func (s storage) DefaultAgent() agents.ID {
	roster, err := s.Roster(context.Background(), credentials.Everything())
	s.logFailure("", err)
	return roster.Default
}

func (s storage) Updated(agent agents.ID, update runs.Update) {
	if update.Session == "" {
		return
	}
	_, err := s.stored(context.Background(), sessions.KeyOf(agent, update.Session))
	s.logFailure(agent, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.updated)
	s.updated = make(chan struct{})
}

// row describes a session by the last run that the journal has seen end. The dispatcher knows of those under way.
func (s *Service) row(session sessions.Session, summary sessions.Summary) sessions.Row {
	var last sessions.LastRun
	if note, ok := s.lastEnded(session); ok {
		status := routing.ResultOf(note.End.Ending).Status
		last = sessions.LastRun{Status: status, StartedAt: note.StartedAt, EndedAt: note.End.AtMilli, Aborted: status == sessions.Killed}
	}
	return session.Row(summary, last)
}

func (s *Service) lastEnded(session sessions.Session) (last runs.Note, found bool) {
	if session.Conversation == "" {
		return last, false
	}
	for _, note := range s.Chat.Notes(session.Agent, session.Conversation) {
		if note.End != nil && (!found || note.End.AtMilli >= last.End.AtMilli) {
			last, found = note, true
		}
	}
	return last, found
}
