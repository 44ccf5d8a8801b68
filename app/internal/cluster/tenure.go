package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// tenure is one term of this node as an agent's writer, and the journal of that term's chat.
type tenure struct {
	ports.LeasedJournal
	seat *seat
	term int64
	chat *chat.Service
	// stop commits what is left, and returns once the chat has stopped.
	stop func()
	// end is stop for a node that goes on without the agent. A second call waits for the first.
	end func()
	// inDoubt means that the last commit failed. It is owned by the chat's committer.
	inDoubt bool
}

// Commit ends the tenure as soon as the journal refuses it.
func (t *tenure) Commit(ctx context.Context, changes []journal.Change) error {
	if err := t.heed(t.LeasedJournal.Commit(ctx, changes)); err != nil {
		t.inDoubt = true
		return fmt.Errorf("%w: %w", chat.ErrInDoubt, err)
	}
	if t.inDoubt {
		t.inDoubt = false
		t.restate()
	}
	return nil
}

// restate is for a chat that is about to take changes again. A commit that failed may have been stored all the
// same, and nobody was shown it, so every node starts from the journal as it does for a new tenure.
func (t *tenure) restate() {
	s := t.seat
	s.mu.Lock()
	var withdrawn []delivery.News
	for _, news := range s.Hub.StateOf(s.agent) {
		if s.tenure == t && news.Slot.Kind == delivery.SlotActivity {
			withdrawn = append(withdrawn, news)
			s.Hub.Hear(delivery.News{Slot: news.Slot, Retain: true})
		}
	}
	s.mu.Unlock()
	t.chat.After(s.agent, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.Hub.Restate(s.agent, withdrawn); s.tenure == t {
			s.proclaim()
		}
	})
}

// Load also ends a tenure that is refused.
func (t *tenure) Load(ctx context.Context) (journal.Contents, error) {
	contents, err := t.LeasedJournal.Load(ctx)
	return contents, t.heed(err)
}

func (t *tenure) heed(err error) error {
	if s := t.seat; errors.Is(err, ports.ErrFenced) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.tenure == t {
			s.resign()
			nudge(s.due)
		}
	}
	return err
}

type taker func(ctx context.Context, agent agents.ID, node string) (ports.Lease, ports.LeasedJournal, error)

// claim makes this node the writer of an agent that has dialled it.
func (s *seat) claim(ctx context.Context) error { return s.take(ctx, s.Leases.Take) }

// adopt makes this node the writer of an agent that has none.
func (s *seat) adopt(ctx context.Context) error { return s.take(ctx, s.Leases.Adopt) }

func (s *seat) take(ctx context.Context, begin taker) error {
	s.moving.Lock()
	defer s.moving.Unlock()
	if s.ctx.Err() != nil {
		return errMoved
	}
	current, err := s.Leases.Find(ctx, s.agent)
	if err != nil {
		return err
	}
	s.mu.Lock()
	held := s.tenure != nil && s.tenure.term == current.Term
	s.mu.Unlock()
	if held {
		return nil
	}
	if current.Node == s.name { // an earlier attempt got no further than this
		begin = s.Leases.Take
	}
	lease, leased, err := begin(ctx, s.agent, s.name)
	if err != nil {
		return err
	}
	if s.Node.learn(lease); s.last != nil {
		s.last.end()
	}
	return s.open(ctx, lease, leased)
}

// open reads the journal, and then tells every node.
func (s *seat) open(ctx context.Context, lease ports.Lease, leased ports.LeasedJournal) error {
	t := &tenure{LeasedJournal: leased, seat: s, term: lease.Term}
	t.chat = s.NewChat(t, s.Log.With("agent_id", s.agent))
	t.chat.ServeAbsent(s.local.Absence)

	s.mu.Lock()
	if s.speaking = s.lease.Term == lease.Term; !s.speaking {
		s.mu.Unlock()
		leased.Close()
		return ports.ErrFenced
	}
	withdrawn := s.Hub.Withdraw(s.agent)
	lasting := offline(withdrawn)
	for _, news := range lasting {
		s.Hub.Hear(news)
	}
	s.mu.Unlock()
	for _, news := range lasting {
		if state, ok := news.Message.Body.(tunnels.State); ok {
			s.local.Tunnels.PassRevision(state.Revision)
		}
	}

	err := t.chat.Load(ctx)
	if err != nil {
		leased.Close()
	} else {
		t.run()
		s.last = t
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.Hub.Restate(s.agent, withdrawn)
	if err != nil {
		s.speaking = false
		return err
	}
	if s.tenure = t; !s.speaking {
		s.resign()
		return ports.ErrFenced
	}
	s.Log.Info("agent's conversations taken", "agent_id", s.agent)
	s.proclaim()
	return nil
}

// proclaim has every node, this one included, take the agent's state and events from this one.
func (s *seat) proclaim() {
	s.sendToAll(holding{s.lease, s.Hub.StateOf(s.agent)})
	s.rerouted()
}

func (t *tenure) run() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		defer t.Close()
		t.chat.Run(ctx)
	})
	t.stop = func() {
		cancel()
		running.Wait()
	}
	t.end = sync.OnceFunc(func() {
		t.seat.Presence.Drop(t.seat.agent, closeMoved)
		t.seat.local.Mirror.Forget(t.seat.agent)
		t.stop()
	})
}

// resign ends this node's tenure, if it has one. An agent that is still here must dial again.
func (s *seat) resign() {
	t := s.tenure
	if s.speaking, s.tenure = false, nil; t == nil {
		return
	}
	s.Log.Info("agent's conversations given up", "agent_id", s.agent)
	s.spawn(t.end)
}

// retire is for a node that stops. Its last commits are still revealed.
func (s *seat) retire() {
	s.moving.Lock()
	defer s.moving.Unlock()
	if s.last != nil {
		s.last.stop()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.speaking, s.tenure = false, nil
}
