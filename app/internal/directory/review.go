package directory

import (
	"context"
	"maps"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
)

// OnRevoke names who to call after a credential has changed, to have other gateways Review. It returns their counts.
func (s *Service) OnRevoke(elsewhere func() int) { s.elsewhere = elsewhere }

// Review ends the links whose credentials another gateway has changed, and counts them.
// While the store cannot be read it ends none, since none can change either.
func (s *Service) Review(ctx context.Context) (ended int) {
	// Whatever is admitted from here on may be newer than what is read below.
	s.mu.Lock()
	bases, secrets := maps.Clone(s.bases), s.visits.Followed()
	s.mu.Unlock()
	if len(bases) > 0 {
		ended += s.reviewAgents(ctx, bases)
	}
	if len(secrets) > 0 {
		ended += s.reviewVisits(ctx, secrets)
	}
	return ended
}

func (s *Service) reviewAgents(ctx context.Context, bases map[ports.Outbox]credentials.Registration) (ended int) {
	stored, err := s.store.List(ctx)
	if err != nil {
		return 0
	}
	tokens := map[agents.ID]credentials.Hash{}
	for _, r := range stored {
		tokens[r.Agent] = r.Token
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for link, basis := range bases {
		_, open := s.bases[link]
		if token, known := tokens[basis.Agent]; open && (!known || token != basis.Token) {
			link.Close(ports.CloseRevoked)
			delete(s.bases, link)
			ended++
		}
	}
	return ended
}

func (s *Service) reviewVisits(ctx context.Context, secrets []credentials.Hash) (ended int) {
	stored, err := s.store.Tokens(ctx)
	if err != nil {
		return 0
	}
	valid := map[credentials.Hash]bool{}
	for _, token := range stored {
		valid[token.Hash] = true
	}
	for _, secret := range secrets {
		if !valid[secret] {
			ended += s.endVisits(secret)
		}
	}
	return ended
}
