// Package directory decides who is let in, and administers the registered
// agents, their tokens and the scoped tokens. A change that ends links is
// stored whether or not its caller waits, so that none stays open by a credential
// that is gone. A Service is safe for concurrent use.
package directory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

// Keys are the tokens that come from configuration.
type Keys struct {
	Gateway credentials.Hash
	// Local admits the agent that runs in the gateway's own process, whatever the policy.
	Local credentials.Hash
	// LocalName is what that agent is called until it is renamed.
	LocalName string
	Policy    credentials.AgentPolicy
	// DefaultAgent is the id or name of the agent that a session key means if it names none.
	DefaultAgent string
}

// Presence is the agents that have connected.
type Presence interface {
	Statuses() []agents.Status
	Delete(agent agents.ID)
}

// Service is the directory of agents.
type Service struct {
	keys   Keys
	store  ports.CredentialStore
	agents Presence
	log    *slog.Logger
	// elsewhere ends the links of other gateways whose credentials have changed, and counts them. It is fixed before the first link.
	elsewhere func() int

	mu     sync.Mutex
	links  subscriptions.Index[ports.Outbox, agents.ID] // admitted, or being checked
	bases  map[ports.Outbox]credentials.Registration    // as stored when each was admitted
	visits subscriptions.Index[*visit, credentials.Hash]
	local  agents.ID // the agent in this process, once it has connected
}

// New returns a directory on store.
func New(keys Keys, store ports.CredentialStore, agents Presence, log *slog.Logger) *Service {
	return &Service{keys: keys, store: store, agents: agents, log: log, elsewhere: func() int { return 0 }, bases: map[ports.Outbox]credentials.Registration{}}
}

// AdmitAgent checks an agent's token and registers a new id. Until release is
// called, rotating or deleting the agent's credential closes link.
func (s *Service) AdmitAgent(ctx context.Context, agent agents.ID, token string, link ports.Outbox) (release func(), err error) {
	// Noting the link before the store is read leaves no moment in which a rotation could miss it.
	s.mu.Lock()
	s.links.Add(link, agent)
	s.mu.Unlock()
	release = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.links.RemoveViewer(link)
		delete(s.bases, link)
	}
	own, err := s.admit(ctx, agent, credentials.HashOf(token))
	if err != nil {
		release()
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bases[link] = (credentials.Registration{Agent: agent, Token: own}); s.keys.Local.Matches(credentials.HashOf(token)) {
		s.local = agent
	}
	return release, nil
}

// admit returns the agent's own token, if it has one.
func (s *Service) admit(ctx context.Context, agent agents.ID, presented credentials.Hash) (own credentials.Hash, err error) {
	known, err := s.store.Find(ctx, agent)
	isNew := errors.Is(err, credentials.ErrUnknownAgent)
	switch {
	case err != nil && !isNew:
		return "", err
	case !s.keys.Policy.Admits(presented, known.Token, s.keys.Gateway) && !s.keys.Local.Matches(presented):
		return "", credentials.ErrUnauthorized
	case !isNew:
		return known.Token, nil
	}
	if err := s.store.Register(ctx, agent, time.Now()); err != nil {
		return "", err
	}
	if name, err := credentials.ParseName(s.keys.LocalName); err == nil && s.keys.Local.Matches(presented) {
		return "", s.store.Rename(ctx, agent, name)
	}
	return "", nil
}

// Ready returns why agents cannot be checked, if they cannot.
func (s *Service) Ready(ctx context.Context) error {
	if _, err := s.store.Find(ctx, ""); !errors.Is(err, credentials.ErrUnknownAgent) {
		return err
	}
	return nil
}

// revoke closes an agent's links and reports whether it had any.
func (s *Service) revoke(agent agents.ID) bool {
	s.mu.Lock()
	ended := len(s.links.Viewers(agent))
	for link := range s.links.Viewers(agent) {
		link.Close(ports.CloseRevoked)
		delete(s.bases, link)
	}
	s.mu.Unlock()
	return ended+s.elsewhere() > 0
}

// IssueToken gives an agent a new token of its own, which is not kept. A nil name keeps the old one.
func (s *Service) IssueToken(ctx context.Context, agent agents.ID, name *string) (token string, disconnected bool, err error) {
	// An id of another form must have connected once, so that a typo makes no entry.
	if !agent.Canonical() {
		if _, err := s.store.Find(ctx, agent); errors.Is(err, credentials.ErrUnknownAgent) {
			return "", false, credentials.ErrIDFormat
		} else if err != nil {
			return "", false, err
		}
	}
	token = credentials.NewAgentToken(randomSecret())
	if err := s.store.SetToken(context.WithoutCancel(ctx), agent, credentials.HashOf(token), name, time.Now()); err != nil {
		return "", false, err
	}
	s.log.Info("agent token issued", "agent_id", agent)
	return token, s.revoke(agent), nil
}

// Rename sets an agent's name.
func (s *Service) Rename(ctx context.Context, agent agents.ID, name string) error {
	return s.store.Rename(ctx, agent, name)
}

// Delete removes an agent and ends its links.
func (s *Service) Delete(ctx context.Context, agent agents.ID) (disconnected bool, err error) {
	if err := s.store.Delete(context.WithoutCancel(ctx), agent); err != nil {
		return false, err
	}
	disconnected = s.revoke(agent)
	s.agents.Delete(agent)
	s.log.Info("agent deleted", "agent_id", agent)
	return disconnected, nil
}

// Registrations lists the stored agents by creation time, then id.
func (s *Service) Registrations(ctx context.Context) ([]credentials.Registration, error) {
	return s.store.List(ctx)
}

// Agents lists the connected and the stored agents by id, with their names.
func (s *Service) Agents(ctx context.Context) ([]agents.Status, error) {
	stored, err := s.store.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("list agents: %w", err)
	}
	statuses := s.agents.Statuses()
	position := make(map[agents.ID]int, len(statuses))
	for i, status := range statuses {
		position[status.Agent] = i
	}
	for _, r := range stored {
		if i, seen := position[r.Agent]; seen {
			statuses[i].Name = r.Name
		} else {
			statuses = append(statuses, agents.Status{Agent: r.Agent, Name: r.Name})
		}
	}
	slices.SortFunc(statuses, func(a, b agents.Status) int { return cmp.Compare(a.Agent, b.Agent) })
	return statuses, nil
}
