package ports

import (
	"context"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
)

// Journal keeps chat across restarts. One goroutine uses it at a time.
type Journal interface {
	// Load returns all that was committed, for the caller to keep. It works even while Commit fails.
	Load(ctx context.Context) (journal.Contents, error)
	// Commit stores all of changes, in order, or none. With no changes it
	// still writes, and so shows whether the journal can be written.
	Commit(ctx context.Context, changes []journal.Change) error
}

// CredentialStore keeps the registered agents. It is safe for concurrent use.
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
	Delete(ctx context.Context, id agents.ID) error
}
