package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

// Credentials is a ports.CredentialStore.
type Credentials struct {
	mu       sync.Mutex
	agents   map[agents.ID]credentials.Registration
	claims   map[agents.ID][]credentials.Hash // oldest first
	tokens   []credentials.Token
	sessions map[agents.ID]map[string]sessions.Session
	devices
}

// NewCredentials returns an empty store.
func NewCredentials() *Credentials {
	return &Credentials{agents: map[agents.ID]credentials.Registration{}, claims: map[agents.ID][]credentials.Hash{}, sessions: map[agents.ID]map[string]sessions.Session{}}
}

// Find implements ports.CredentialStore.
func (c *Credentials) Find(_ context.Context, id agents.ID) (credentials.Registration, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.find(id)
}

func (c *Credentials) find(id agents.ID) (credentials.Registration, error) {
	r, ok := c.agents[id]
	if !ok {
		return r, credentials.ErrUnknownAgent
	}
	return r, nil
}

// List implements ports.CredentialStore.
func (c *Credentials) List(context.Context) ([]credentials.Registration, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.agents), func(a, b credentials.Registration) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Agent, b.Agent))
	}), nil
}

// Register implements ports.CredentialStore.
func (c *Credentials) Register(_ context.Context, id agents.ID, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.agents[id] = c.findOrNew(id, now)
	return nil
}

func (c *Credentials) findOrNew(id agents.ID, now time.Time) credentials.Registration {
	if r, ok := c.agents[id]; ok {
		return r
	}
	return credentials.Registration{Agent: id, CreatedAt: time.Unix(now.Unix(), 0)}
}

// SetToken implements ports.CredentialStore.
func (c *Credentials) SetToken(_ context.Context, id agents.ID, token credentials.Hash, name *string, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.findOrNew(id, now)
	r.Token, r.TokenIssuedAt = token, time.Unix(now.Unix(), 0)
	if name != nil {
		r.Name = *name
	}
	c.agents[id] = r
	return nil
}

// Rename implements ports.CredentialStore.
func (c *Credentials) Rename(_ context.Context, id agents.ID, name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, err := c.find(id)
	if err == nil {
		r.Name = name
		c.agents[id] = r
	}
	return err
}

// Delete implements ports.CredentialStore.
func (c *Credentials) Delete(_ context.Context, id agents.ID) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.find(id)
	delete(c.agents, id)
	delete(c.claims, id)
	delete(c.sessions, id)
	return err
}

// Claim implements ports.CredentialStore.
func (c *Credentials) Claim(_ context.Context, secret credentials.Hash, id agents.ID) (agents.ID, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if owner := c.owner(secret); owner != "" {
		return owner, nil
	}
	if _, err := c.find(id); err != nil {
		return "", err
	}
	claims := append(c.claims[id], secret)
	c.claims[id] = claims[max(0, len(claims)-ports.MaxClaims):]
	return id, nil
}

// Owner implements ports.CredentialStore.
func (c *Credentials) Owner(_ context.Context, secret credentials.Hash) (agents.ID, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.owner(secret), nil
}

func (c *Credentials) owner(secret credentials.Hash) agents.ID {
	for id, claims := range c.claims {
		if slices.Contains(claims, secret) {
			return id
		}
	}
	return ""
}
