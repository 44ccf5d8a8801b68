package adminclient

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Token is a scoped token. The gateway sets its ID, and gives its Secret only when it is added.
type Token struct {
	ID        string    `json:"id,omitempty"`
	Name      string    `json:"name"`
	Scopes    []string  `json:"scopes"`
	Agents    []string  `json:"agents,omitempty"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Secret    string    `json:"token,omitempty"`
}

// Tokens returns every scoped token, oldest first.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	var list struct {
		Tokens []Token `json:"tokens"`
	}
	err := c.call(ctx, http.MethodGet, "/api/tokens", nil, &list)
	return list.Tokens, err
}

// AddToken makes a scoped token.
func (c *Client) AddToken(ctx context.Context, wanted Token) (added Token, err error) {
	err = c.call(ctx, http.MethodPost, "/api/tokens", wanted, &added)
	return added, err
}

// RevokeToken deletes a scoped token.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, "/api/tokens/"+url.PathEscape(id), nil, new(struct{}))
}
