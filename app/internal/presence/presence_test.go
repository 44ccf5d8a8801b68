package presence_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

func TestViewersHearWhenReadinessLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := delivery.NewHub()
		s := presence.New(hub, slog.New(slog.DiscardHandler))
		link := &ports.AgentLink{
			Presence: agents.Presence{Agent: "desk", Reliable: true}, Outbox: memory.NewOutbox(0),
			Heard: time.Now, Chatted: func() time.Time { return time.Time{} },
		}
		defer s.Connect(link)()
		s.Report(link, agents.Runtime{State: "ready"})
		viewer := memory.NewOutbox(0)
		hub.Join(viewer, credentials.Everything())
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		go s.Run(ctx)

		for began := time.Now(); ; {
			m, err := viewer.Receive(ctx)
			if err != nil {
				t.Fatalf("got %v, want a status", err)
			}
			if status, ok := m.Body.(agents.Status); ok {
				if after := time.Since(began); status.ChatReady || !status.Online || after != 16*time.Second {
					t.Fatalf("got %+v after %v, want online and not ready after 16s", status, after)
				}
				return
			}
		}
	})
}
