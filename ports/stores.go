package ports

import (
	"context"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Journal keeps chat across restarts. One goroutine uses it at a time.
type Journal interface {
	// Load returns all that was committed, for the caller to keep. It works even while Commit fails.
	Load(ctx context.Context) (journal.Contents, error)
	// Commit stores all of changes, in order, or none. With no changes it
	// still writes, and so shows whether the journal can be written.
	Commit(ctx context.Context, changes []journal.Change) error
}

// CredentialStore keeps the registered agents and the scoped tokens. It is safe for concurrent use.
// Find, Rename and Delete return credentials.ErrUnknownAgent for an id that it lacks.
type CredentialStore interface {
	Find(ctx context.Context, id agents.ID) (credentials.Registration, error)
	// List is ordered by creation time, then id.
	List(ctx context.Context) ([]credentials.Registration, error)
	// Register adds an agent without a token, unless it is known.
	Register(ctx context.Context, id agents.ID, now time.Time) error
	// SetToken adds the agent or replaces its token. A nil name keeps the old one.
	SetToken(ctx context.Context, id agents.ID, token credentials.Hash, name *string, now time.Time) error
	Rename(ctx context.Context, id agents.ID, name string) error
	// Delete also ends the agent's claims and sessions.
	Delete(ctx context.Context, id agents.ID) error

	// Claim gives a public secret, such as a tunnel's slug, to a registered agent
	// unless another has it, and returns its owner. An agent keeps its newest MaxClaims.
	Claim(ctx context.Context, secret credentials.Hash, id agents.ID) (agents.ID, error)
	// Owner returns "" for a secret that nobody has claimed.
	Owner(ctx context.Context, secret credentials.Hash) (agents.ID, error)

	AddToken(ctx context.Context, token credentials.Token) error
	// FindToken and DeleteToken return credentials.ErrUnknownToken for one that the store lacks.
	FindToken(ctx context.Context, secret credentials.Hash) (credentials.Token, error)
	DeleteToken(ctx context.Context, id string) error
	// Tokens is ordered by creation time, then id.
	Tokens(ctx context.Context) ([]credentials.Token, error)

	// Sessions share the store because they end with their agent.
	SessionStore
	// These share it because they are secrets of the same kind.
	PairingStore
	PushStore
}

// SessionStore keeps the aliases and settings of registered agents' sessions. It is safe
// for concurrent use. Session and SessionOf return sessions.ErrUnknown for one that it lacks.
type SessionStore interface {
	Session(ctx context.Context, key sessions.Key) (sessions.Session, error)
	// SessionOf finds the session that is bound to a conversation.
	SessionOf(ctx context.Context, agent agents.ID, conversation string) (sessions.Session, error)
	// Sessions is ordered by name.
	Sessions(ctx context.Context, agent agents.ID) ([]sessions.Session, error)
	// SaveSession adds or replaces one, or returns sessions.ErrTooMany.
	SaveSession(ctx context.Context, session sessions.Session) error
	DeleteSession(ctx context.Context, key sessions.Key) error
}

// MaxClaims is how many slugs and share tokens are remembered for one agent.
const MaxClaims = 10_000
