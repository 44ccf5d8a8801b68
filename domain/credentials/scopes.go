package credentials

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
)

// Scopes is a set of things that a viewer may do.
type Scopes uint8

// The scopes. Admin implies all, and Write implies Read.
const (
	Read Scopes = 1 << iota
	Write
	Approvals
	Terminal
	Admin
	// Pairing is one that OpenClaw's clients ask for. No token has it but through Admin.
	Pairing
)

var scopeNames = []string{"read", "write", "approvals", "terminal", "admin", "pairing"}

// ScopeNamed returns 0 for a name that it does not know.
func ScopeNamed(name string) Scopes {
	if i := slices.Index(scopeNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// ParseScopes reads the scopes of a token, in any letter case.
func ParseScopes(names []string) (scopes Scopes, err error) {
	const known = "read, write, approvals, terminal or admin"
	for _, name := range names {
		scope := ScopeNamed(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "operator."))
		if scope == 0 || scope == Pairing {
			return 0, invalidToken("%.64q is not a scope; choose from "+known, name)
		}
		scopes |= scope
	}
	if scopes == 0 {
		return 0, invalidToken("a token needs at least one scope: " + known)
	}
	return scopes, nil
}

// Implied is s with all that it implies.
func (s Scopes) Implied() Scopes {
	switch {
	case s&Admin != 0:
		return 1<<len(scopeNames) - 1
	case s&Write != 0:
		return s | Read
	}
	return s
}

// Has reports whether s allows all of wanted.
func (s Scopes) Has(wanted Scopes) bool { return s.Implied()&wanted == wanted }

// Names lists the members of s.
func (s Scopes) Names() []string {
	names := []string{}
	for i, name := range scopeNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// MissingScope refuses a request that needs this scope.
type MissingScope Scopes

func (m MissingScope) Error() string {
	return "missing scope: " + strings.Join(Scopes(m).Names(), ", ")
}

// ErrOutOfReach refuses a token that is limited to other agents.
var ErrOutOfReach = errors.New("this token is limited to other agents")

// Grant is what a viewer's token allows. The zero value allows nothing.
type Grant struct {
	// TokenID is empty for the gateway token.
	TokenID string
	Scopes  Scopes
	// Agents is empty if the token reaches all.
	Agents []agents.ID
	// ExpiresAt is zero if it never does.
	ExpiresAt time.Time
}

// Everything is the grant of the gateway token.
func Everything() Grant { return Grant{Scopes: Admin} }

// Limited reports whether g reaches only some agents.
func (g Grant) Limited() bool { return len(g.Agents) > 0 }

// Reaches reports whether g applies to an agent.
func (g Grant) Reaches(agent agents.ID) bool { return !g.Limited() || slices.Contains(g.Agents, agent) }

// Expired reports whether g's time is up.
func (g Grant) Expired(now time.Time) bool { return !g.ExpiresAt.IsZero() && !now.Before(g.ExpiresAt) }

// Check returns why g does not allow a request with this need. agent is empty if the request names none.
func (g Grant) Check(need Scopes, agent agents.ID) error {
	switch {
	case !g.Scopes.Has(need):
		return MissingScope(need)
	case agent != "" && !g.Reaches(agent):
		return ErrOutOfReach
	}
	return nil
}

// Visible keeps the items whose agent g reaches. It may modify items.
func Visible[T any](g Grant, items []T, agentOf func(T) agents.ID) []T {
	return slices.DeleteFunc(items, func(item T) bool { return !g.Reaches(agentOf(item)) })
}

// InvalidToken says why a token cannot be made as asked.
type InvalidToken string

func (e InvalidToken) Error() string { return string(e) }

func invalidToken(format string, args ...any) error {
	return InvalidToken(fmt.Sprintf(format, args...))
}
