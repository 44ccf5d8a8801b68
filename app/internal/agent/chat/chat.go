// Package chat runs an agent's prompts: each once, one at a time in each
// conversation, and stored before anyone is told. One goroutine decides what
// runs; each run has its own, so no token passes through the shared one. A
// Service is safe for concurrent use while Run runs.
package chat

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/patchbay/patchbay/app/internal/agent/archive"
	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/app/internal/agent/leftovers"
	"github.com/patchbay/patchbay/app/internal/agent/notebook"
	"github.com/patchbay/patchbay/app/internal/agent/providers"
	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

const (
	// Each may be a process of several hundred megabytes.
	maxRuns     = 16
	sweepPeriod = 10 * time.Second
	// Gateways remember a command for a day; this leaves a margin.
	runsKeptFor = 7 * 24 * time.Hour
)

var errStopping = refusal.New(refusal.Busy, "The agent is stopping.")

// Parts is what a Service works with.
type Parts struct {
	Store     ports.HistoryStore
	Workspace ports.Workspace
	Uploads   ports.Uploads
	Leftovers *leftovers.Service
	Providers *providers.Service
	Archive   *archive.Service
	Notes     *notebook.Service
	Feed      *feed.Feed
	Log       *slog.Logger
}

// Service takes chat commands.
type Service struct {
	parts   Parts
	jobs    chan func(context.Context)
	ended   chan *run
	stopped chan struct{}

	// Owned by Run. The maps are keyed by conversation.
	running  map[string]*run
	queues   map[string]promptqueue.Queue // those with items
	allowed  map[string]*allowlist
	revision uint64
}

// New returns a Service. Call Recover, then Run.
func New(parts Parts) *Service {
	return &Service{
		parts: parts, jobs: make(chan func(context.Context)), ended: make(chan *run), stopped: make(chan struct{}),
		running: map[string]*run{}, queues: map[string]promptqueue.Queue{}, allowed: map[string]*allowlist{},
		// Clients drop a queue whose revision is lower, so it must rise across restarts.
		revision: uint64(time.Now().UnixMilli()),
	}
}

// Run serves until ctx ends, then ends every run and waits for it.
func (s *Service) Run(ctx context.Context) {
	// A step that has begun is stored whole, even during shutdown.
	work := context.WithoutCancel(ctx)
	sweep, prune := time.NewTicker(sweepPeriod), time.NewTicker(time.Hour)
	defer sweep.Stop()
	defer prune.Stop()
	s.prune(work)
	s.sweep(work)
	for ctx.Err() == nil {
		select {
		case job := <-s.jobs:
			job(work)
		case r := <-s.ended:
			s.retire(r)
			s.advance(work, r.turn.ConversationID)
		case <-sweep.C:
			s.sweep(work)
		case <-prune.C:
			s.prune(work)
		case <-ctx.Done():
		}
	}
	close(s.stopped)
	for _, r := range s.running {
		r.stop(interrupted)
	}
	for len(s.running) > 0 {
		s.retire(<-s.ended)
	}
}

// do runs job on Run's goroutine and waits for it.
func (s *Service) do(ctx context.Context, job func(context.Context) error) error {
	result := make(chan error, 1)
	select {
	case s.jobs <- func(work context.Context) { result <- job(work) }:
		return <-result
	case <-s.stopped:
		return errStopping
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Service) retire(r *run) {
	delete(s.running, r.turn.ConversationID)
	close(r.retired)
}

// sweep puts abandoned edits back, and starts what had to wait for room.
func (s *Service) sweep(ctx context.Context) {
	for id, queue := range s.queues {
		if queue, expired := queue.ExpireEdits(time.Now()); expired {
			s.adopt(queue)
		}
		s.advance(ctx, id)
	}
}

func (s *Service) prune(ctx context.Context) {
	if err := s.parts.Store.ForgetRuns(ctx, time.Now().Add(-runsKeptFor)); err != nil {
		s.parts.Log.Error("cannot prune old runs", "error", err)
	}
}

// Delete stops a conversation's run, withdraws its queue and removes it.
func (s *Service) Delete(ctx context.Context, id string) error {
	errStillRunning := errors.New("still running")
	for {
		var retired chan struct{}
		err := s.do(ctx, func(ctx context.Context) error {
			if err := s.withdrawAll(ctx, id); err != nil {
				return err
			}
			if r := s.running[id]; r != nil {
				r.stop(cancelled)
				retired = r.retired
				return errStillRunning
			}
			if err := s.parts.Store.Delete(ctx, id); err != nil {
				return err
			}
			delete(s.allowed, id)
			s.parts.Feed.Deleted(id)
			return nil
		})
		if !errors.Is(err, errStillRunning) {
			return err
		}
		<-retired
	}
}
