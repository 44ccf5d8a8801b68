package session

import (
	"context"
	"sync"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Turns keeps two first prompts to a session from each making a conversation. The zero value is ready for use.
type Turns struct {
	mu      sync.Mutex
	sending map[sessions.Key]chan struct{} // closed when that send is through
}

// Take waits for a session's turn.
func (t *Turns) Take(ctx context.Context, key sessions.Key) (release func(), err error) {
	for {
		t.mu.Lock()
		through, busy := t.sending[key]
		if !busy {
			if through = make(chan struct{}); t.sending == nil {
				t.sending = map[sessions.Key]chan struct{}{}
			}
			t.sending[key] = through
		}
		t.mu.Unlock()
		if !busy {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.sending, key)
				close(through)
			}, nil
		}
		select {
		case <-through:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Alone is the Peers of a gateway that has none.
type Alone struct{ Turns }

// Reach has no way to go.
func (*Alone) Reach(context.Context, agents.ID) error { return nil }

// Patched has nobody to tell.
func (*Alone) Patched(sessions.Key) {}
