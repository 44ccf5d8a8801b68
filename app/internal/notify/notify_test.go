package notify_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/app/internal/notify"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/push"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// services writes down each try. An endpoint's name says how its service behaves.
type services struct {
	ports.PushSender
	began time.Time
	mu    sync.Mutex
	tries map[string][]string
}

func (*services) NewKeys() (push.Keys, error) { return push.Keys{Public: "key"}, nil }

func (s *services) Send(ctx context.Context, _ push.Keys, to push.Subscription, notice push.Notice) error {
	s.mu.Lock()
	s.tries[to.Endpoint] = append(s.tries[to.Endpoint], fmt.Sprint(notice.Kind, " ", time.Since(s.began)))
	s.mu.Unlock()
	switch to.Endpoint {
	case "asleep":
		<-ctx.Done()
	case "busy":
		return push.Failure{Passing: true}
	case "refusing":
		return push.Failure{}
	case "gone":
		return push.ErrGone
	}
	return nil
}

func TestEachPushServiceIsTriedOnItsOwnAndAnOldNoticeNeverFollowsANewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, sender := memory.NewCredentials(), &services{began: time.Now(), tries: map[string][]string{}}
		everything := func(context.Context, credentials.Hash) (credentials.Grant, error) {
			return credentials.Everything(), nil
		}
		s := notify.New(store, everything, sender, slog.New(slog.DiscardHandler))
		want := map[string][]string{
			"asleep":   {"approval 0s"},
			"busy":     {"approval 0s", "approval 5s", "completed 10s", "completed 15s", "completed 45s", "completed 2m45s"},
			"gone":     {"approval 0s"},
			"refusing": {"approval 0s", "completed 10s"},
			"well":     {"approval 0s", "completed 10s"},
		}
		_ = store.Register(t.Context(), "a", time.Now())
		for endpoint := range want {
			_ = s.Subscribe(t.Context(), push.Subscription{Endpoint: endpoint})
		}
		go s.Run(t.Context())

		s.Alert("deleted", runs.Entry{Conversation: "c", State: "failed"})
		s.Alert("a", runs.Entry{Conversation: "c", State: "running", Asks: []runs.Ask{{Tool: "Bash"}}})
		time.Sleep(10 * time.Second)
		s.Alert("a", runs.Entry{Conversation: "c", State: "completed"})
		time.Sleep(time.Hour)
		sender.mu.Lock()
		defer sender.mu.Unlock()
		for endpoint, tries := range want {
			if got := sender.tries[endpoint]; !slices.Equal(got, tries) {
				t.Errorf("%s: got %q, want %q", endpoint, got, tries)
			}
		}
	})
}
