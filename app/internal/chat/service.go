// Package chat runs the conversations of all agents: it applies commands and
// ingress to the rules in package runs, commits the result to the journal, and
// only then tells viewers and agents. A Service is safe for concurrent use.
//
// Locks are taken in the order book, desk, thread, committer. A token takes
// only its own conversation's, and then joins the queue for the next commit.
package chat

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

const (
	sweepPeriod = time.Minute
	// retryPeriod is how often a journal that failed is tried again.
	retryPeriod = 2 * time.Second
)

// ErrJournal starts every refusal that means: nothing was stored, and the same request may be tried again.
var ErrJournal = errors.New("journal unavailable")

var errStopping = fmt.Errorf("%w: the gateway is stopping", ErrJournal)

// Timeouts are the limits that an operator can set.
type Timeouts struct {
	runs.Timeouts
	// Prepare is the time for an agent to answer a wake-up ping.
	Prepare time.Duration
}

// Service is the gateway's chat.
type Service struct {
	journal  ports.Journal
	hub      *delivery.Hub
	agents   *presence.Service
	timeouts Timeouts
	usage    *ports.Usage
	log      *slog.Logger
	absence  Absence

	book  atomic.Pointer[book]
	queue queue
	// owed is the set of agents whose input was dropped while the journal failed.
	owed sync.Map
}

// New returns a service that is ready once Load has returned and Run is running.
func New(journal ports.Journal, hub *delivery.Hub, agents *presence.Service, timeouts Timeouts, usage *ports.Usage, log *slog.Logger) *Service {
	s := &Service{journal: journal, hub: hub, agents: agents, timeouts: timeouts, usage: usage, log: log}
	s.queue.init()
	return s
}

// Load reads the journal.
func (s *Service) Load(ctx context.Context) error {
	b, err := s.readBook(ctx)
	if err != nil {
		return fmt.Errorf("load the journal: %w", err)
	}
	b.refill()
	b.open()
	s.book.Store(b)
	return nil
}

// Ready returns why commands are refused, if they are.
func (s *Service) Ready() error { return s.book.Load().refusal() }

// Run commits and sweeps until ctx ends, and then commits what is left.
func (s *Service) Run(ctx context.Context) {
	sweep := time.NewTicker(sweepPeriod)
	defer sweep.Stop()
	c := committer{Service: s}
	var retry <-chan time.Time
	for {
		select {
		case <-s.queue.ready:
			c.commit(context.WithoutCancel(ctx), s.queue.take())
		case <-sweep.C:
			s.book.Load().eachDesk((*desk).sweep)
		case <-retry:
			retry = nil
			s.recover(ctx)
		case <-ctx.Done():
			c.commit(context.WithoutCancel(ctx), s.abandon(errStopping))
			s.abandon(errStopping)
			return
		}
		if retry == nil && s.Ready() != nil {
			retry = time.After(retryPeriod)
		}
	}
}

// abandon gives up the book in memory, and returns the entries that it had yet to commit.
func (s *Service) abandon(cause error) []entry {
	b := s.book.Load()
	b.refuse(cause)
	entries := s.queue.abandon(b)
	b.eachDesk((*desk).stopTimers)
	return entries
}

// fail handles a commit that did not happen. Memory is now ahead of the journal,
// so it is read again, as after a restart, and serves only reads until a write works.
func (s *Service) fail(ctx context.Context, group []entry, cause error) {
	s.log.Error("cannot write the journal; chat is refused until it can be written again", "error", cause)
	refusal := fmt.Errorf("%w: the gateway cannot store chat (%w); check its disk, then try again", ErrJournal, cause)
	group = append(group, s.abandon(refusal)...)
	s.reload(ctx)
	for _, e := range group {
		if len(e.outcomes) > 0 {
			s.owed.Store(e.agent, true)
		}
		if e.done != nil {
			e.done(refusal)
		}
	}
}

func (s *Service) reload(ctx context.Context) bool {
	b, err := s.readBook(ctx)
	if err != nil {
		s.log.Error("cannot read the journal", "error", err)
		return false
	}
	b.refuse(s.book.Load().refusal())
	s.book.Store(b)
	return true
}

func (s *Service) recover(ctx context.Context) {
	if s.book.Load().abandoned && !s.reload(ctx) || s.journal.Commit(ctx, nil) != nil {
		return
	}
	s.log.Info("the journal can be written again")
	s.book.Load().open()
	for _, status := range s.agents.Statuses() {
		if !s.settle(status.Agent) && status.Online {
			s.AgentChanged(status.Agent, presence.Connected)
		}
	}
}

// settle ends the link of an agent whose input was dropped. On its next link
// it sends again all that it has no acknowledgement for.
func (s *Service) settle(agent agents.ID) bool {
	_, owed := s.owed.LoadAndDelete(agent)
	if owed {
		s.agents.Drop(agent, ports.CloseResend)
	}
	return owed
}

// AgentChanged is a presence.Observer. A disconnect changes no run.
func (s *Service) AgentChanged(agent agents.ID, change presence.Change) {
	d := s.book.Load().find(agent)
	switch {
	case d == nil:
	case change == presence.Connected:
		d.applyToBusy(runs.Connected{Reliable: s.agents.Reliable(agent)})
	case change == presence.Deleted:
		d.applyToBusy(runs.Abandon{})
	}
}
