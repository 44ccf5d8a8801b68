package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/patchbay/patchbay/domain/credentials"
)

// AddToken implements ports.CredentialStore.
func (c *Credentials) AddToken(_ context.Context, t credentials.Token) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens = append(c.tokens, t)
	return nil
}

// FindToken implements ports.CredentialStore.
func (c *Credentials) FindToken(_ context.Context, secret credentials.Hash) (credentials.Token, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.tokens, func(t credentials.Token) bool { return t.Hash == secret }); i >= 0 {
		return c.tokens[i], nil
	}
	return credentials.Token{}, credentials.ErrUnknownToken
}

// Tokens implements ports.CredentialStore.
func (c *Credentials) Tokens(context.Context) ([]credentials.Token, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(slices.Values(c.tokens), func(a, b credentials.Token) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.TokenID, b.TokenID))
	}), nil
}

// DeleteToken implements ports.CredentialStore.
func (c *Credentials) DeleteToken(_ context.Context, id string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.tokens, func(t credentials.Token) bool { return t.TokenID == id })
	if i < 0 {
		return credentials.ErrUnknownToken
	}
	c.tokens = slices.Delete(c.tokens, i, i+1)
	return nil
}
