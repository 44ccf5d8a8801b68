package directory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

const unnamedDevice = "Paired device"

// OfferPairing makes a one-time code that becomes a token like wanted, whose name may be empty. The code is not kept.
func (s *Service) OfferPairing(ctx context.Context, maker credentials.Grant, wanted credentials.Token) (code string, expiresAt time.Time, err error) {
	wanted.Name, wanted.ExpiresAt = cmp.Or(wanted.Name, unnamedDevice), cmp.Or(wanted.ExpiresAt, maker.ExpiresAt)
	token, err := s.draftToken(ctx, maker, wanted)
	if err != nil {
		return "", expiresAt, err
	}
	code, expiresAt = credentials.NewPairingCode(randomSecret()), token.CreatedAt.Add(credentials.PairingLifetime)
	pairing := credentials.Invitation{Code: credentials.HashOfCode(code), Grant: token.Grant, Name: token.Name, ExpiresAt: expiresAt}
	return code, expiresAt, s.store.AddPairing(ctx, pairing, time.Now())
}

// Pair spends a code on a device's token.
func (s *Service) Pair(ctx context.Context, code, name string) (token credentials.Token, secret string, err error) {
	// A mistyped name must not cost the code.
	if name, err = credentials.ParseName(name); err != nil {
		return token, "", err
	}
	pairing, err := s.store.TakePairing(ctx, credentials.HashOfCode(code), time.Now())
	if err != nil {
		return token, "", err
	}
	wanted := credentials.Token{Grant: pairing.Grant, Name: cmp.Or(name, pairing.Name), Device: true}
	if token, err = s.draftToken(ctx, credentials.Everything(), wanted); err != nil {
		return token, "", err
	}
	return s.issue(ctx, token)
}

// Unpair revokes a token if it is a device's, and reports whether it was.
func (s *Service) Unpair(ctx context.Context, tokenID string) (bool, error) {
	all, err := s.store.Tokens(ctx)
	if err != nil || !slices.ContainsFunc(all, func(t credentials.Token) bool { return t.TokenID == tokenID && t.Device }) {
		return false, err
	}
	_, err = s.RevokeToken(ctx, tokenID)
	return err == nil, err
}

// GrantOf returns what a viewer's token allows now, or credentials.ErrUnauthorized.
func (s *Service) GrantOf(ctx context.Context, secret credentials.Hash) (credentials.Grant, error) {
	if s.keys.Gateway.Matches(secret) {
		return credentials.Everything(), nil
	}
	token, err := s.store.FindToken(ctx, secret)
	if errors.Is(err, credentials.ErrUnknownToken) || err == nil && token.Expired(time.Now()) {
		return credentials.Grant{}, credentials.ErrUnauthorized
	}
	return token.Grant, err
}

// Registered reports whether an agent has connected before or been added.
func (s *Service) Registered(ctx context.Context, agent agents.ID) (bool, error) {
	_, err := s.store.Find(ctx, agent)
	if errors.Is(err, credentials.ErrUnknownAgent) {
		return false, nil
	}
	return err == nil, err
}
