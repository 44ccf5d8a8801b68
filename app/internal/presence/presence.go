// Package presence knows which agents are connected, tells viewers their
// status, and carries requests to them. An agent has one link at a time, and
// a new link is not read until the old one has stopped. A Service is safe for
// concurrent use.
package presence

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/ports"
)

// reviewPeriod is how soon viewers learn that an agent's readiness has lapsed.
const reviewPeriod = time.Second

// Change is a step in an agent's life.
type Change uint8

// The steps. A takeover is a Connected with no Disconnected before it.
const (
	Connected Change = iota
	Disconnected
	Deleted
)

// An Observer hears of one agent's changes in order, and never beside that agent's frames.
type Observer func(agent agents.ID, change Change)

// Service holds every agent seen since the gateway started.
type Service struct {
	hub       *delivery.Hub
	log       *slog.Logger
	observers []Observer // fixed before the first link

	mu    sync.RWMutex
	links map[agents.ID]*link // each agent's latest, which may have ended
}

// link's fields below ports.AgentLink are guarded by Service.mu, as is its Presence.
type link struct {
	*ports.AgentLink
	calls   calls
	stopped chan struct{} // closed once the link is no longer read and the observers know

	online    bool
	published agents.Status
}

// New returns a service that knows no agents.
func New(hub *delivery.Hub, log *slog.Logger) *Service {
	return &Service{hub: hub, log: log, links: map[agents.ID]*link{}}
}

// Observe adds an observer. It must be called before any agent connects.
func (s *Service) Observe(o Observer) { s.observers = append(s.observers, o) }

func (s *Service) notify(agent agents.ID, change Change) {
	for _, observe := range s.observers {
		observe(agent, change)
	}
}

// Connect makes fresh the agent's link. The caller reads from it only after
// this returns, and calls disconnect when it has stopped reading.
func (s *Service) Connect(fresh *ports.AgentLink) (disconnect func()) {
	agent := fresh.Presence.Agent
	l := &link{AgentLink: fresh, online: true, stopped: make(chan struct{})}
	s.mu.Lock()
	old := s.links[agent]
	s.links[agent] = l
	replacing := old != nil && old.online
	s.mu.Unlock()

	if replacing {
		s.log.Warn("agent link replaced by a newer one; if this repeats, two machines share one id", "agent_id", agent)
		old.Outbox.Close(ports.CloseReplaced)
	}
	if old != nil {
		<-old.stopped
	}
	s.notify(agent, Connected)
	s.review(agent)
	return func() { s.disconnect(l) }
}

func (s *Service) disconnect(l *link) {
	defer close(l.stopped)
	agent := l.Presence.Agent
	s.mu.Lock()
	l.online = false
	latest := s.links[agent] == l
	s.mu.Unlock()

	l.calls.end()
	if latest {
		s.notify(agent, Disconnected)
		s.review(agent)
	}
}

// Delete ends an agent's link and forgets the agent.
func (s *Service) Delete(agent agents.ID) {
	// Taking the agent's place keeps a link that arrives meanwhile waiting until this is done.
	stand := &link{AgentLink: &ports.AgentLink{Presence: agents.Presence{Agent: agent}}, stopped: make(chan struct{})}
	defer close(stand.stopped)
	s.mu.Lock()
	old := s.links[agent]
	s.links[agent] = stand
	wasOnline := old != nil && old.online
	s.mu.Unlock()

	if wasOnline {
		old.Outbox.Close(ports.CloseRevoked)
	}
	if old != nil {
		<-old.stopped
	}
	s.notify(agent, Deleted)

	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.links[agent]; l == stand {
		delete(s.links, agent)
	} else if l != nil {
		l.published = agents.Status{}
	}
	s.hub.Forget(agent)
	s.hub.Broadcast(&ports.Message{Agent: agent, Body: agents.Status{Agent: agent}})
}

// Drop ends an agent's link, if it has one.
func (s *Service) Drop(agent agents.ID, reason ports.CloseReason) {
	if l := s.online(agent); l != nil {
		l.Outbox.Close(reason)
	}
}

// Report takes the runtime_status that arrived on from.
func (s *Service) Report(from *ports.AgentLink, runtime agents.Runtime) {
	s.mu.Lock()
	from.Presence.Report(runtime, time.Now())
	s.mu.Unlock()
	s.review(from.Presence.Agent)
}

func (s *Service) online(agent agents.ID) *link {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if l := s.links[agent]; l != nil && l.online {
		return l
	}
	return nil
}

// Online reports whether the agent has a link.
func (s *Service) Online(agent agents.ID) bool { return s.online(agent) != nil }

// Reliable reports whether the agent has a link that offered reliable ingress.
func (s *Service) Reliable(agent agents.ID) bool {
	l := s.online(agent)
	return l != nil && l.Presence.Reliable
}

// Status is the zero value for an agent that has not been seen.
func (s *Service) Status(agent agents.ID) agents.Status {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if l := s.links[agent]; l != nil {
		return l.status()
	}
	return agents.Status{}
}

// Statuses lists the agents seen since the start, by id.
func (s *Service) Statuses() []agents.Status {
	s.mu.RLock()
	defer s.mu.RUnlock()
	statuses := make([]agents.Status, 0, len(s.links))
	for _, agent := range slices.Sorted(maps.Keys(s.links)) {
		statuses = append(statuses, s.links[agent].status())
	}
	return statuses
}

func (l *link) status() agents.Status {
	if !l.online {
		return l.Presence.Offline()
	}
	return l.Presence.Online(l.Heard(), l.Chatted(), time.Now())
}

// review tells viewers an agent's status if it is news.
func (s *Service) review(agent agents.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.links[agent]
	if l == nil {
		return
	}
	status := l.status()
	m := &ports.Message{Agent: agent, Body: status}
	if s.hub.Retain(delivery.Slot{Agent: agent, Kind: delivery.SlotStatus}, m); status.NewsSince(l.published) {
		l.published = status
		s.hub.Broadcast(m)
	}
}

// Run watches for readiness that lapses or returns without a report, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	ticker := time.NewTicker(reviewPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			for _, status := range s.Statuses() {
				if status.Online {
					s.review(status.Agent)
				}
			}
		}
	}
}
