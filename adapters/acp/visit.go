package acp

import (
	"context"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/patchbay/patchbay/domain/engines"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/ports"
)

const (
	// Processes that only answer a question about themselves, at once.
	maxVisits = 3
	// Of a list of sessions, which engines send latest first.
	maxPages  = 5
	maxOffers = 256
)

type place struct{ providerID, workdir string }

type sessionKey struct{ providerID, id string }

// visit starts a program for work that needs no model, and ends it afterwards.
func (e *Engine) visit(ctx context.Context, at place, work func(context.Context, *session) error) error {
	select {
	case e.visits <- struct{}{}:
		defer func() { <-e.visits }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	s, err := e.start(settings.Provider{ID: at.providerID}, at.workdir)
	if err != nil {
		return err
	}
	err = s.guard(ctx, func(ctx context.Context) error {
		if err := s.greet(ctx, e.config.Version); err != nil {
			return err
		}
		return work(ctx, s)
	})
	if err != nil {
		return s.fail(ctx, err)
	}
	s.close(exitGrace)
	return nil
}

// Describe implements ports.Programs.
func (e *Engine) Describe(ctx context.Context, providerID, workdir string, afresh bool) (engines.Offer, error) {
	at := place{providerID, workdir}
	e.mu.Lock()
	offer, known := e.offers[at]
	e.mu.Unlock()
	if known && !afresh {
		return offer, nil
	}
	err := e.visit(ctx, at, func(ctx context.Context, s *session) error {
		if err := s.begin(ctx, workdir); err != nil {
			return err
		}
		e.claim(providerID, s)
		offer = s.awaitOffer(ctx)
		e.remember(ports.Question{Provider: settings.Provider{ID: providerID}, Workdir: workdir}, s)
		if s.can.SessionCapabilities.Delete != nil {
			// An empty session that stays behind does no harm.
			_ = s.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionDelete, map[string]sdk.SessionId{"sessionId": s.id})
		}
		return nil
	})
	return offer, err
}

// remember keeps what a new session offers, which spares Describe a process.
func (e *Engine) remember(question ports.Question, s *session) {
	if !s.state.isNew {
		return
	}
	offer := s.state.offer()
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.offers) >= maxOffers {
		clear(e.offers)
	}
	e.offers[place{question.Provider.ID, question.Workdir}] = offer
}

func (e *Engine) claim(providerID string, s *session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.begun[sessionKey{providerID, string(s.id)}] = true
}

// Sessions implements ports.Programs.
func (e *Engine) Sessions(ctx context.Context, providerID, workdir string) (sessions []engines.Session, err error) {
	e.mu.Lock()
	unable := e.unlisted[providerID]
	e.mu.Unlock()
	if unable {
		return nil, engines.ErrNoSessions
	}
	var listed []sdk.SessionInfo
	err = e.visit(ctx, place{providerID, workdir}, func(ctx context.Context, s *session) (err error) {
		if unable = s.can.SessionCapabilities.List == nil || !s.can.LoadSession; unable {
			return nil
		}
		listed, err = s.list(ctx, &workdir)
		// Not every engine can list all folders at once.
		everywhere, _ := s.list(ctx, nil)
		listed = append(listed, everywhere...)
		return err
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	if unable {
		e.unlisted[providerID] = true
		return nil, engines.ErrNoSessions
	}
	for _, info := range listed {
		id := string(info.SessionId)
		if slices.ContainsFunc(sessions, func(s engines.Session) bool { return s.ID == id }) {
			continue
		}
		updated, _ := time.Parse(time.RFC3339, valueOf(info.UpdatedAt)) // it is optional
		sessions = append(sessions, engines.Session{
			ProviderID: providerID, ID: id, Title: brief(valueOf(info.Title)), Workdir: info.Cwd, UpdatedAt: updated, Ours: e.begun[sessionKey{providerID, id}],
		})
	}
	return sessions, err
}

func (s *session) list(ctx context.Context, workdir *string) (listed []sdk.SessionInfo, err error) {
	request := sdk.ListSessionsRequest{Cwd: workdir}
	for range maxPages {
		page, err := sdk.SendRequest[sdk.ListSessionsResponse](s.conn, ctx, sdk.AgentMethodSessionList, request)
		if listed, request.Cursor = append(listed, page.Sessions...), page.NextCursor; err != nil || valueOf(page.NextCursor) == "" {
			return listed, err
		}
	}
	return listed, nil
}
