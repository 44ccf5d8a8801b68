package credentials

import (
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
)

const (
	scopedPrefix = "pbt_"
	// MaxTokens is how many scoped tokens can exist at once.
	MaxTokens = 1000
	// MaxTokenAgents is how many agents one token can be limited to.
	MaxTokenAgents = 256
)

// ErrUnknownToken means that no scoped token has that id or hash.
var ErrUnknownToken = errors.New("token not found")

// Token is the lasting record of a scoped token. Times are whole seconds.
type Token struct {
	Grant
	Name      string
	Hash      Hash
	CreatedAt time.Time
	// Device marks a token that a pairing code became.
	Device bool
}

// NewScopedToken makes a scoped token's secret from random bytes.
func NewScopedToken(random [32]byte) string {
	return scopedPrefix + base64.RawURLEncoding.EncodeToString(random[:])
}

// LooksScoped reports whether secret has the form of a scoped token.
func LooksScoped(secret string) bool {
	return strings.HasPrefix(strings.TrimSpace(secret), scopedPrefix)
}

// Draft cleans a token that maker wants to add beside existing others, or says what is wrong with it.
func (t Token) Draft(maker Grant, existing int, registered func(agents.ID) bool, now time.Time) (Token, error) {
	name, err := ParseName(t.Name)
	t.Name, t.CreatedAt, t.ExpiresAt = name, now.Truncate(time.Second), t.ExpiresAt.Truncate(time.Second)
	switch {
	case err != nil || name == "":
		return t, invalidToken("a token needs a name of up to %d characters", MaxNameLength)
	case existing >= MaxTokens:
		return t, invalidToken("there are %d tokens; revoke some first", MaxTokens)
	case len(t.Agents) > MaxTokenAgents:
		return t, invalidToken("a token can be limited to at most %d agents", MaxTokenAgents)
	case t.Expired(now):
		return t, invalidToken("the expiry has passed")
	case !maker.ExpiresAt.IsZero() && (t.ExpiresAt.IsZero() || t.ExpiresAt.After(maker.ExpiresAt)):
		return t, invalidToken("a token cannot outlast the one that makes it, which expires at %s", maker.ExpiresAt.UTC().Format(time.RFC3339))
	}
	for _, agent := range t.Agents {
		if !registered(agent) {
			return t, invalidToken("no agent has the id %.256q", agent)
		}
	}
	return t, nil
}
