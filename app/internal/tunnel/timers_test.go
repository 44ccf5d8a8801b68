package tunnel_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/app/internal/tunnel"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

func TestUnansweredProbeFailsAndExpiredTunnelGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		log, hub, store, desk := slog.New(slog.DiscardHandler), delivery.NewHub(), memory.NewCredentials(), memory.NewOutbox(0)
		if err := store.Register(ctx, "desk", time.Now()); err != nil {
			t.Fatal(err)
		}
		present := presence.New(hub, log)
		s := tunnel.New(tunnel.Config{}, present, hub, store, new(ports.Usage), log)
		present.Observe(s.AgentChanged)
		defer present.Connect(&ports.AgentLink{Presence: agents.Presence{Agent: "desk"}, Outbox: desk, Heard: time.Now, Chatted: time.Now})()
		go s.Run(ctx)

		began := time.Now()
		stateAt := func(want time.Duration) tunnels.State {
			t.Helper()
			for {
				m, err := desk.Receive(ctx)
				if err != nil {
					t.Fatalf("got %v, want a state after %v", err, want)
				}
				if state, ok := m.Body.(tunnels.State); ok {
					if got := time.Since(began); got != want {
						t.Fatalf("got a state after %v, want %v", got, want)
					}
					return state
				}
			}
		}
		s.Desire("desk", []tunnels.Spec{{ID: "web", TargetURL: "http://localhost:3000", ExpiresAt: began.Unix() + 10}})
		slug := stateAt(0).Tunnels[0].Slug
		if got := stateAt(5 * time.Second).Relay; got == nil || got.Status != "failed" || got.Error != "relay probe timed out" {
			t.Fatalf("got relay %+v, want a timeout", got)
		}

		for _, want := range []error{nil, tunnels.ErrNotFound} {
			if _, got := s.Find(slug); !errors.Is(got, want) {
				t.Fatalf("after %v: got %v, want %v", time.Since(began), got, want)
			}
			<-time.After(5 * time.Second)
		}
		if got := stateAt(30 * time.Second).Tunnels; len(got) != 0 {
			t.Fatalf("got %+v, want no tunnels", got)
		}
	})
}
