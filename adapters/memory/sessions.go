package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Session implements ports.SessionStore.
func (c *Credentials) Session(_ context.Context, key sessions.Key) (sessions.Session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, ok := c.sessions[key.Agent][key.Name]
	if !ok {
		return s, sessions.ErrUnknown
	}
	return s, nil
}

// SessionOf implements ports.SessionStore.
func (c *Credentials) SessionOf(ctx context.Context, agent agents.ID, conversation string) (sessions.Session, error) {
	all, _ := c.Sessions(ctx, agent)
	if i := slices.IndexFunc(all, func(s sessions.Session) bool { return s.Conversation == conversation }); i >= 0 {
		return all[i], nil
	}
	return sessions.Session{}, sessions.ErrUnknown
}

// Sessions implements ports.SessionStore.
func (c *Credentials) Sessions(_ context.Context, agent agents.ID) ([]sessions.Session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.sessions[agent]), func(a, b sessions.Session) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// SaveSession implements ports.SessionStore.
func (c *Credentials) SaveSession(_ context.Context, s sessions.Session) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.find(s.Agent); err != nil {
		return err
	}
	if c.sessions[s.Agent] == nil {
		c.sessions[s.Agent] = map[string]sessions.Session{}
	}
	named := c.sessions[s.Agent]
	if _, known := named[s.Name]; !known && len(named) >= sessions.MaxPerAgent {
		return sessions.ErrTooMany
	}
	named[s.Name] = s
	return nil
}

// DeleteSession implements ports.SessionStore.
func (c *Credentials) DeleteSession(_ context.Context, key sessions.Key) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.sessions[key.Agent], key.Name)
	return nil
}
