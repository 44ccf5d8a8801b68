// Package tunnel keeps agents' tunnels and carries visitors' streams to them.
// It never waits for a visitor. A Service is safe for concurrent use.
package tunnel

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

const (
	sweepPeriod  = 30 * time.Second
	probeTimeout = 5 * time.Second
)

var errNoSlug = errors.New("the gateway could not store this tunnel's address; its log has the cause")

// Config is what an operator can set.
type Config struct {
	// BasePath is the gateway's prefix behind a proxy.
	BasePath string
	// SendTimeout is the time for a frame to be written to its agent.
	SendTimeout time.Duration
}

// Service holds the tunnels of every agent seen since the gateway started.
type Service struct {
	config Config
	agents *presence.Service
	hub    *delivery.Hub
	store  ports.CredentialStore
	usage  *ports.Usage
	log    *slog.Logger

	mu       sync.Mutex
	owners   map[agents.ID]*owner
	byName   map[string]*owner // by slug and by label
	revision uint64            // shared, so that it still rises for an agent that was deleted and is back
	stopped  bool
}

// owner is one agent's tunnels.
type owner struct {
	agent   agents.ID
	online  bool
	tunnels []tunnels.Tunnel
	relay   *tunnels.Health
	probe   *probe
	streams map[string]*stream
	unread  int // bytes, in all its streams
}

// New returns a service without tunnels.
func New(config Config, present *presence.Service, hub *delivery.Hub, store ports.CredentialStore, usage *ports.Usage, log *slog.Logger) *Service {
	return &Service{config: config, agents: present, hub: hub, store: store, usage: usage, log: log, owners: map[agents.ID]*owner{}, byName: map[string]*owner{}}
}

// AgentChanged is a presence.Observer. Tunnels outlive a link; their streams do not.
func (s *Service) AgentChanged(agent agents.ID, change presence.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owners[agent] == nil {
		s.owners[agent] = &owner{agent: agent, streams: map[string]*stream{}}
	}
	o := s.owners[agent]
	o.interrupt(tunnels.ErrClosed)
	if o.online, o.relay = change == presence.Connected, nil; change == presence.Deleted {
		s.replace(o, nil)
		delete(s.owners, agent)
	}
	// A new link is not told: the agent would take an empty list for the loss of its slugs.
	s.announce(o)
}

func (o *owner) interrupt(cause error) {
	for _, st := range o.streams {
		st.end(cause)
	}
	o.stopProbe()
}

// Desire takes an agent's whole list. The agent's reader calls it, so lists apply in order.
func (s *Service) Desire(agent agents.ID, specs []tunnels.Spec) {
	s.mu.Lock()
	o := s.owners[agent]
	old := slices.Clone(o.tunnels)
	s.mu.Unlock()

	var taken []string
	for _, t := range old {
		if slices.ContainsFunc(specs, func(spec tunnels.Spec) bool { return spec.ID == t.ID }) {
			taken = append(taken, t.Slug)
		}
	}
	fresh := tunnels.Reconcile(old, specs, time.Now(), func(spec tunnels.Spec) (string, error) {
		slug, err := s.claimSlug(agent, spec.UsableHint(), taken)
		if err != nil {
			s.log.Error("cannot store a tunnel's slug", "agent_id", agent, "error", err)
			return "", errNoSlug
		}
		taken = append(taken, slug)
		return slug, nil
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	s.replace(o, fresh)
	s.publish(o)
	s.startProbe(o)
}

// replace sets an agent's tunnels, and cancels the streams of those that are gone.
func (s *Service) replace(o *owner, fresh []tunnels.Tunnel) {
	for _, t := range o.tunnels {
		delete(s.byName, t.Slug)
		delete(s.byName, tunnels.Label(t.Slug))
	}
	o.tunnels = fresh
	for _, t := range fresh {
		if t.Slug != "" {
			s.byName[t.Slug], s.byName[tunnels.Label(t.Slug)] = o, o
		}
	}
	for _, st := range o.streams {
		if s.byName[st.slug] != o {
			st.cancel(tunnels.ErrClosed)
		}
	}
}

// announce tells viewers an agent's tunnels.
func (s *Service) announce(o *owner) tunnels.State {
	s.revision++
	state := tunnels.State{Revision: s.revision, Online: o.online, Relay: o.relay, Tunnels: slices.Clone(o.tunnels), BasePath: s.config.BasePath}
	for i := range state.Tunnels {
		state.Tunnels[i].Streams = o.streamsOf(state.Tunnels[i].Slug)
	}
	s.hub.Announce(delivery.Slot{Agent: o.agent, Kind: delivery.SlotTunnels}, &ports.Message{Agent: o.agent, Body: state})
	return state
}

// PassRevision makes later states outrank one that another gateway has announced.
func (s *Service) PassRevision(revision uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revision = max(s.revision, revision)
}

// publish tells the agent too, which keeps the slugs.
func (s *Service) publish(o *owner) {
	_ = s.agents.Send(o.agent, &ports.Message{RequestID: "tunnel-state-" + uuid.NewString(), Body: s.announce(o)})
}

// Find returns a tunnel by its slug or its label.
func (s *Service) Find(slugOrLabel string) (tunnels.Tunnel, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, t, err := s.find(slugOrLabel)
	return t, err
}

func (s *Service) find(name string) (*owner, tunnels.Tunnel, error) {
	if o := s.byName[name]; o != nil {
		for _, t := range o.tunnels {
			if t.AnswersTo(name, time.Now()) {
				return o, t, nil
			}
		}
	}
	return nil, tunnels.Tunnel{}, tunnels.ErrNotFound
}

// Run removes expired tunnels until ctx ends, and then ends every stream.
func (s *Service) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.sweep()
		case <-ctx.Done():
			s.Stop()
			return
		}
	}
}

func (s *Service) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	expired := func(t tunnels.Tunnel) bool { return t.Expired(time.Now()) }
	for _, o := range s.owners {
		if slices.ContainsFunc(o.tunnels, expired) {
			s.replace(o, slices.DeleteFunc(slices.Clone(o.tunnels), expired))
			s.publish(o)
		}
	}
}

// Stop ends every stream with tunnels.ErrShutdown, and refuses new ones.
func (s *Service) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for _, o := range s.owners {
		o.interrupt(tunnels.ErrShutdown)
	}
}
