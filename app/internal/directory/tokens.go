package directory

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

const tokenIDLength = 12

// visit is one link or request that a scoped token has let in.
type visit struct {
	end   func()
	ended bool // guarded by Service.mu
}

// AdmitViewer checks the token of a viewer or an API call. Until release is
// called, revoking the token or its expiry calls end, which must not wait.
func (s *Service) AdmitViewer(ctx context.Context, secret string, end func()) (grant credentials.Grant, release func(), err error) {
	presented := credentials.HashOf(secret)
	if s.keys.Gateway.Matches(presented) {
		return credentials.Everything(), func() {}, nil
	}
	if !credentials.LooksScoped(secret) {
		return grant, nil, credentials.ErrUnauthorized
	}
	// Noting the visit before the store is read leaves no moment in which a revocation could miss it.
	v := &visit{end: end}
	s.mu.Lock()
	s.visits.Add(v, presented)
	s.mu.Unlock()
	forget := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.visits.RemoveViewer(v)
	}
	switch grant, err = s.GrantOf(ctx, presented); {
	case err != nil:
		forget()
		return credentials.Grant{}, nil, err
	case grant.ExpiresAt.IsZero():
		return grant, forget, nil
	}
	expiry := time.AfterFunc(time.Until(grant.ExpiresAt), end)
	return grant, func() {
		expiry.Stop()
		forget()
	}, nil
}

// AddToken stores a scoped token with the name, scopes, agents and expiry of wanted. Its secret is not kept.
func (s *Service) AddToken(ctx context.Context, maker credentials.Grant, wanted credentials.Token) (token credentials.Token, secret string, err error) {
	if token, err = s.draftToken(ctx, maker, wanted); err != nil {
		return token, "", err
	}
	return s.issue(ctx, token)
}

func (s *Service) draftToken(ctx context.Context, maker credentials.Grant, wanted credentials.Token) (credentials.Token, error) {
	existing, tokensErr := s.store.Tokens(ctx)
	known, agentsErr := s.store.List(ctx)
	if err := errors.Join(tokensErr, agentsErr); err != nil {
		return wanted, err
	}
	registered := func(id agents.ID) bool {
		return slices.ContainsFunc(known, func(r credentials.Registration) bool { return r.Agent == id })
	}
	return wanted.Draft(maker, len(existing), registered, time.Now())
}

func (s *Service) issue(ctx context.Context, token credentials.Token) (_ credentials.Token, secret string, err error) {
	secret = credentials.NewScopedToken(randomSecret())
	token.TokenID, token.Hash = strings.ToLower(rand.Text()[:tokenIDLength]), credentials.HashOf(secret)
	if err := s.store.AddToken(ctx, token); err != nil {
		return token, "", err
	}
	s.log.Info("token added", "token_id", token.TokenID, "scopes", token.Scopes.Names())
	return token, secret, nil
}

func randomSecret() (random [32]byte) {
	_, _ = rand.Read(random[:]) // it cannot fail
	return random
}

// Tokens lists the scoped tokens, expired ones too, oldest first.
func (s *Service) Tokens(ctx context.Context) ([]credentials.Token, error) {
	return s.store.Tokens(ctx)
}

// RevokeToken deletes a scoped token, and ends and counts the links and requests that it has let in.
func (s *Service) RevokeToken(ctx context.Context, id string) (ended int, err error) {
	all, err := s.store.Tokens(ctx)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(all, func(t credentials.Token) bool { return strings.EqualFold(t.TokenID, id) })
	if i < 0 {
		return 0, credentials.ErrUnknownToken
	}
	if err := s.store.DeleteToken(context.WithoutCancel(ctx), all[i].TokenID); err != nil {
		return 0, err
	}
	s.log.Info("token revoked", "token_id", all[i].TokenID)
	return s.endVisits(all[i].Hash) + s.elsewhere(), nil
}

func (s *Service) endVisits(secret credentials.Hash) (ended int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for v := range s.visits.Viewers(secret) {
		if !v.ended {
			v.ended = true
			v.end()
			ended++
		}
	}
	return ended
}
