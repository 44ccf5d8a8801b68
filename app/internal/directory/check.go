package directory

import (
	"context"
	"errors"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

// CheckAgent fails as AdmitAgent would for an agent on another machine, and registers nothing.
func (s *Service) CheckAgent(ctx context.Context, agent agents.ID, token string) error {
	known, err := s.store.Find(ctx, agent)
	if err != nil && !errors.Is(err, credentials.ErrUnknownAgent) {
		return err
	}
	if !s.keys.Policy.Admits(credentials.HashOf(token), known.Token, s.keys.Gateway) {
		return credentials.ErrUnauthorized
	}
	return nil
}
