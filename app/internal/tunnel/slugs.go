package tunnel

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/tunnels"
)

// claimSlug grants the hint if no other agent has ever had it, and else makes a slug.
func (s *Service) claimSlug(agent agents.ID, slug string, taken []string) (string, error) {
	for {
		if slug != "" && !slices.Contains(taken, slug) && !s.servedByAnother(slug, agent) {
			owner, err := s.claim(slug, agent)
			if err != nil || owner == agent {
				return slug, err
			}
		}
		var random [24]byte
		_, _ = rand.Read(random[:]) // it cannot fail
		slug = tunnels.NewSlug(random)
	}
}

// claim returns a slug's owner, who is agent if it was free. A tunnel answers to its
// label too, so claims are kept by label, and a slug that is another agent's label is not free.
func (s *Service) claim(slug string, agent agents.ID) (agents.ID, error) {
	ctx := context.Background()
	if owner, err := s.store.Owner(ctx, credentials.HashOf("tunnel:"+slug)); err != nil || owner != "" && owner != agent {
		return owner, err
	}
	return s.store.Claim(ctx, credentials.HashOf("tunnel:"+tunnels.Label(slug)), agent)
}

func (s *Service) servedByAnother(name string, agent agents.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.byName[name]
	return o != nil && o.agent != agent
}
