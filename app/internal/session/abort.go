package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Abort stops one of a session's runs, or all if runID is blank, and returns their ids as clients know them.
func (s *Service) Abort(ctx context.Context, c *routing.Client, address sessions.Address, runID string) (aborted []string, err error) {
	session, err := s.find(ctx, c, address)
	if err == nil {
		err = s.Peers.Reach(ctx, session.Agent)
	}
	if err == nil {
		session, err = s.awaitBinding(ctx, session.Key)
	}
	if err != nil {
		return nil, err
	}
	if runID = strings.TrimSpace(runID); runID != "" {
		if receipt, ok := s.Chat.Find(session.Agent, runID); ok {
			runID = receipt.RunID
		}
		if note, home, known := s.Chat.Locate(session.Agent, runID); known && note.Open() && (home == "" || home != session.Conversation) {
			return nil, sessions.Invalid("runId does not belong to this session")
		}
	}
	aborted = []string{}
	if session.Conversation == "" {
		return aborted, nil
	}
	notes := s.Chat.Notes(session.Agent, session.Conversation)
	// The newest go first, so that stopping one does not start the next.
	for _, note := range slices.Backward(notes) {
		if !note.Open() || runID != "" && note.RunID != runID {
			continue
		}
		stopped, err := s.stop(ctx, session.Agent, session.Conversation, note)
		if err != nil {
			return nil, err
		}
		if stopped {
			aborted = slices.Insert(aborted, 0, cmp.Or(routing.LinkOf(note).ClientRunID, note.RunID))
		}
	}
	return aborted, nil
}

func (s *Service) stop(ctx context.Context, agent agents.ID, conversation string, note runs.Note) (bool, error) {
	if !note.Current() {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		if withdrawn, err := s.Archive.Withdraw(ctx, agent, conversation, note.RunID); withdrawn || err != nil {
			return withdrawn, err
		}
	}
	// It may have started since.
	stopped, err := s.Chat.Cancel(agent, conversation, note.RunID)
	return stopped != "", err
}
