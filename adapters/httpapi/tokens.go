package httpapi

import (
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
)

// maxTokenBodyBytes has room for as many agents as a token can be limited to.
const maxTokenBodyBytes = 128 << 10

var errBadTokenBody = badRequest(`the body must be a JSON object of "name", "scopes" and, optionally, "agents" and "expires_at" (RFC 3339)`)

type tokenTerms struct {
	Name      string      `json:"name"`
	Scopes    []string    `json:"scopes"`
	Agents    []agents.ID `json:"agents,omitempty"`
	ExpiresAt time.Time   `json:"expires_at,omitzero"`
}

type tokenEntry struct {
	ID string `json:"id"`
	tokenTerms
	CreatedAt time.Time `json:"created_at"`
	Secret    string    `json:"token,omitempty"`
	Device    bool      `json:"device,omitempty"`
	// Current marks the caller's own token.
	Current bool `json:"current,omitempty"`
}

func entryOf(t credentials.Token, secret string) tokenEntry {
	terms := tokenTerms{t.Name, t.Scopes.Names(), t.Agents, t.ExpiresAt.UTC()}
	return tokenEntry{ID: t.TokenID, tokenTerms: terms, CreatedAt: t.CreatedAt.UTC(), Secret: secret, Device: t.Device}
}

func (s *server) listTokens(c echo.Context) error {
	tokens, err := s.Directory.Tokens(c.Request().Context())
	if err != nil {
		return err
	}
	entries := []tokenEntry{}
	for _, t := range tokens {
		entry := entryOf(t, "")
		entry.Current = t.TokenID == grantOf(c).TokenID
		entries = append(entries, entry)
	}
	return c.JSON(http.StatusOK, echo.Map{"tokens": entries})
}

func readTokenTerms(c echo.Context) (wanted credentials.Token, err error) {
	var terms tokenTerms
	if err := readBody(c, maxTokenBodyBytes, &terms, errBadTokenBody); err != nil {
		return wanted, err
	}
	// Taking this for "all agents" would widen a token whose maker meant to narrow it.
	if terms.Agents != nil && len(terms.Agents) == 0 {
		return wanted, badRequest(`"agents" is empty; leave it out to reach all agents`)
	}
	wanted = credentials.Token{Name: terms.Name, Grant: credentials.Grant{ExpiresAt: terms.ExpiresAt}}
	if wanted.Scopes, err = credentials.ParseScopes(terms.Scopes); err != nil {
		return wanted, err
	}
	for _, agent := range terms.Agents {
		wanted.Agents = append(wanted.Agents, agents.ID(strings.TrimSpace(string(agent))))
	}
	return wanted, nil
}

func (s *server) addToken(c echo.Context) error {
	wanted, err := readTokenTerms(c)
	if err != nil {
		return err
	}
	token, secret, err := s.Directory.AddToken(c.Request().Context(), grantOf(c), wanted)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, entryOf(token, secret))
}

func (s *server) revokeToken(c echo.Context) error {
	id := strings.TrimSpace(c.Param("id"))
	ended, err := s.Directory.RevokeToken(c.Request().Context(), id)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, echo.Map{"id": id, "revoked": true, "disconnected": ended})
}
