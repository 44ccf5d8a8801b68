// Package credentials holds the rules for tokens: what they look like, how
// they are stored, and which one admits whom. Only hashes are ever kept.
package credentials

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/agents"
)

// MaxNameLength counts code points.
const MaxNameLength = 64

// Refusals, in the words that stock clients show.
var (
	ErrUnauthorized = errors.New("unauthorized")
	ErrUnknownAgent = errors.New("agent not found")
	ErrIDFormat     = errors.New("agent id must be a canonical agent UUID v4")
	ErrNameTooLong  = fmt.Errorf("agent name must not exceed %d characters", MaxNameLength)
)

// Hash is a token's SHA-256 in lower-case hex. Tokens are random, so it needs no salt.
type Hash string

// HashOf hashes a token, without the white space that copying leaves around it.
func HashOf(token string) Hash {
	sum := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return Hash(hex.EncodeToString(sum[:]))
}

// Matches compares in constant time. An empty h matches nothing.
func (h Hash) Matches(presented Hash) bool {
	return subtle.ConstantTimeCompare([]byte(h), []byte(presented)) == 1 && h != ""
}

// NewAgentToken makes an agent's own token from random bytes.
func NewAgentToken(random [32]byte) string {
	return "agt_" + base64.RawURLEncoding.EncodeToString(random[:])
}

// ParseName cleans an agent's display name.
func ParseName(text string) (string, error) {
	text = strings.TrimSpace(text)
	if utf8.RuneCountInString(text) > MaxNameLength {
		return "", ErrNameTooLong
	}
	return text, nil
}

// Registration is the lasting record of one agent. Times are whole seconds.
type Registration struct {
	Agent     agents.ID
	Name      string
	CreatedAt time.Time
	// Token and TokenIssuedAt are zero if the agent has no token of its own.
	Token         Hash
	TokenIssuedAt time.Time
}

// AgentPolicy says when an agent must use its own token and not the gateway's.
type AgentPolicy string

// The policies, from the most lenient.
const (
	OwnTokenOptional   AgentPolicy = "optional"
	OwnTokenWhenIssued AgentPolicy = "when-issued"
	OwnTokenRequired   AgentPolicy = "required"
)

// ParseAgentPolicy reads a policy in any letter case.
func ParseAgentPolicy(text string) (AgentPolicy, error) {
	switch p := AgentPolicy(strings.ToLower(strings.TrimSpace(text))); p {
	case OwnTokenOptional, OwnTokenWhenIssued, OwnTokenRequired:
		return p, nil
	}
	return "", fmt.Errorf("%q is not %s, %s or %s", text, OwnTokenOptional, OwnTokenWhenIssued, OwnTokenRequired)
}

// Admits reports whether presented lets in an agent whose own token, if it has one, is own.
func (p AgentPolicy) Admits(presented, own, gateway Hash) bool {
	isOwn, isGateway := own.Matches(presented), gateway.Matches(presented)
	gatewayCounts := p == OwnTokenOptional || p == OwnTokenWhenIssued && own == ""
	return isOwn || isGateway && gatewayCounts
}
