// Package preview keeps an agent's tunnels, and serves their visitors. With the
// gate shut the stored list stays, but nothing is published or dialled. A
// Service is safe for concurrent use while Run runs.
package preview

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/previews"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// An expired tunnel takes no new visitor; this is how long the present ones may stay.
const sweepPeriod = 5 * time.Second

// Service holds the tunnels.
type Service struct {
	gates   agents.Gates
	store   ports.SettingsStore
	targets ports.Targets
	feed    *feed.Feed
	log     *slog.Logger
	check   chan struct{} // asks Run for probes
	workers sync.WaitGroup

	// editing puts changes, their saving and their announcement in one order.
	editing sync.Mutex

	mu      sync.Mutex // guards the fields below, and those of every stream
	list    previews.List
	streams map[string]*stream
	unread  int // bytes, in all streams
}

// Load reads the stored tunnels and announces them.
func Load(gates agents.Gates, store ports.SettingsStore, targets ports.Targets, news *feed.Feed, log *slog.Logger) (*Service, error) {
	s := &Service{gates: gates, store: store, targets: targets, feed: news, log: log, check: make(chan struct{}, 1), streams: map[string]*stream{}}
	if gates.Any(agents.GateTunnels) {
		stored, err := store.Tunnels(context.Background())
		if err != nil {
			return nil, fmt.Errorf("read tunnels: %w", err)
		}
		s.list = stored.Live(time.Now())
	}
	news.Tunnels(s.list)
	return s, nil
}

// Run probes targets and removes expired tunnels until ctx ends. Then it waits
// for the streams, which end with their link.
func (s *Service) Run(ctx context.Context) {
	defer s.workers.Wait()
	sweep := time.NewTicker(sweepPeriod)
	defer sweep.Stop()
	for {
		select {
		case <-s.check:
			s.probe(ctx)
		case <-sweep.C:
			if err := s.edit(ctx, func(list previews.List) (previews.List, error) { return list.Live(time.Now()), nil }); err != nil {
				s.log.Error("cannot remove expired tunnels", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

// Mutate applies a client's request, and returns the tunnel's id.
func (s *Service) Mutate(ctx context.Context, m previews.Mutation) (string, error) {
	if err := s.gates.Require(agents.GateTunnels); err != nil {
		return "", err
	}
	if m.Action == "create" {
		m.ID = "tunnel-" + uuid.NewString()
	}
	if err := s.edit(ctx, func(list previews.List) (previews.List, error) { return list.Apply(m, time.Now()) }); err != nil {
		return "", err
	}
	s.Check()
	return m.ID, nil
}

// Published notes the slugs that the gateway gave, by tunnel id.
func (s *Service) Published(ctx context.Context, slugs map[string]string) error {
	return s.edit(ctx, func(list previews.List) (previews.List, error) { return list.WithSlugs(slugs), nil })
}

// Check has every target probed soon.
func (s *Service) Check() { wake(s.check) }

func (s *Service) current() previews.List {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list
}

func (s *Service) edit(ctx context.Context, change func(previews.List) (previews.List, error)) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	before := s.current()
	after, err := change(before)
	if err != nil || slices.Equal(before, after) {
		return err
	}
	if err := s.store.SaveTunnels(ctx, after); err != nil {
		return fmt.Errorf("save tunnels: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = after
	s.feed.Tunnels(after)
	for _, st := range s.streams {
		if !after.Serves(st.target) {
			st.end(tunnels.ErrClosed)
		}
	}
	return nil
}

func (s *Service) probe(ctx context.Context) {
	list := s.current()
	results := make([]tunnels.Health, len(list))
	var probes sync.WaitGroup
	for i, t := range list {
		probes.Go(func() {
			if address, err := list.Locate(t.Target, "", time.Now()); err == nil {
				results[i] = s.targets.Probe(ctx, address)
			}
		})
	}
	probes.Wait()
	health := map[string]tunnels.Health{}
	for i, t := range list {
		if results[i].Status != "" {
			health[t.ID] = results[i]
		}
	}
	if len(health) > 0 && ctx.Err() == nil {
		s.feed.Probes(health)
	}
}

func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
