package preview_test

import (
	"context"
	"log/slog"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/app/internal/agent/preview"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/previews"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

const target = "http://localhost:5173"

// stalled is a server that takes a request, and neither reads nor answers.
type stalled struct{}

func (stalled) Probe(context.Context, *url.URL) tunnels.Health { return tunnels.Health{Status: "ok"} }

func (stalled) Serve(ctx context.Context, _ *url.URL, _ tunnels.Frame, _ ports.Visitor) error {
	<-ctx.Done()
	return ctx.Err()
}

// withVisitor runs check on a fake clock, with one open request to a tunnel of 15 minutes.
func withVisitor(t *testing.T, check func(t *testing.T, store ports.SettingsStore, take func(tunnels.Frame) *tunnels.Frame, sent <-chan tunnels.Frame)) {
	synctest.Test(t, func(t *testing.T) {
		store, sent := memory.NewAgentStore(), make(chan tunnels.Frame, 9)
		service, err := preview.Load(agents.GateTunnels, store, stalled{}, feed.New(store), slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		go service.Run(t.Context())
		take := func(frame tunnels.Frame) *tunnels.Frame {
			return service.Take(t.Context(), frame, func(_ context.Context, frame tunnels.Frame) error {
				sent <- frame
				return nil
			})
		}
		_, err = service.Mutate(t.Context(), previews.Mutation{Action: "create", Target: target, TTLSeconds: new(uint32(900))})
		if answer := take(tunnels.Frame{StreamID: "open", Kind: tunnels.RequestStart, TargetURL: target}); err != nil || answer != nil {
			t.Fatalf("got %v and %+v, want an open request", err, answer)
		}
		check(t, store, take, sent)
	})
}

func TestExpiryEndsVisitorsAndForgetsTheTunnel(t *testing.T) {
	withVisitor(t, func(t *testing.T, store ports.SettingsStore, take func(tunnels.Frame) *tunnels.Frame, sent <-chan tunnels.Frame) {
		began := time.Now()
		ended := <-sent
		if after := time.Since(began); ended.Error != tunnels.ErrClosed.Error() || after < 900*time.Second || after > 905*time.Second {
			t.Errorf("got %+v after %v, want the tunnel closed after 15 minutes", ended, after)
		}
		late := take(tunnels.Frame{StreamID: "late", Kind: tunnels.Dial, TargetURL: target})
		if stored, err := store.Tunnels(t.Context()); late == nil || late.Kind != tunnels.Failure || len(stored) != 0 || err != nil {
			t.Errorf("got %+v, and %v and %v from the store; want a failure and nothing stored", late, stored, err)
		}
	})
}

func TestABodyThatTheServerDoesNotReadIsBounded(t *testing.T) {
	withVisitor(t, func(t *testing.T, _ ports.SettingsStore, take func(tunnels.Frame) *tunnels.Frame, sent <-chan tunnels.Frame) {
		piece, mebibytes := tunnels.Frame{StreamID: "open", Kind: tunnels.RequestBody, Body: make([]byte, 1<<20)}, 0
		for ; len(sent) == 0 && mebibytes < 99; mebibytes++ {
			take(piece)
			synctest.Wait()
		}
		if ended := <-sent; ended.Error != tunnels.ErrBacklog.Error() || mebibytes != 40 {
			t.Errorf("got %+v after %d MiB, want the backlog refused at 40", ended, mebibytes)
		}
	})
}
