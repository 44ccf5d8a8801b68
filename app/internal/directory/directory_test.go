package directory

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

// hastyStore stores a change and then reports that its caller has left, as a database may.
type hastyStore struct{ ports.CredentialStore }

func (s hastyStore) SetToken(ctx context.Context, id agents.ID, token credentials.Hash, name *string, now time.Time) error {
	return errors.Join(s.CredentialStore.SetToken(ctx, id, token, name, now), ctx.Err())
}

func (s hastyStore) Delete(ctx context.Context, id agents.ID) error {
	return errors.Join(s.CredentialStore.Delete(ctx, id), ctx.Err())
}

type nobody struct{ Presence }

func (nobody) Delete(agents.ID) {}

type link struct {
	ports.Outbox
	closed ports.CloseReason
}

func (l *link) Close(reason ports.CloseReason) { l.closed = reason }

func TestAgentIsShutOutEvenIfTheAdminLeaves(t *testing.T) {
	gone, leave := context.WithCancel(t.Context())
	leave()
	for name, shutOut := range map[string]func(*Service){
		"rotate": func(s *Service) { _, _, _ = s.IssueToken(gone, "laptop", nil) },
		"delete": func(s *Service) { _, _ = s.Delete(gone, "laptop") },
	} {
		keys, l := Keys{Gateway: credentials.HashOf("token"), Policy: credentials.OwnTokenOptional}, &link{}
		s := New(keys, hastyStore{memory.NewCredentials()}, nobody{}, slog.New(slog.DiscardHandler))
		if _, err := s.AdmitAgent(t.Context(), "laptop", "token", l); err != nil {
			t.Fatal(err)
		}
		if shutOut(s); l.closed != ports.CloseRevoked {
			t.Errorf("%s: got the close %v, want %v", name, l.closed, ports.CloseRevoked)
		}
	}
}
