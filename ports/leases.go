package ports

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
)

// Leases is the journal that the nodes of a cluster share. Each agent's part has one writer: the
// node that took its lease last. It is safe for concurrent use.
type Leases interface {
	// Renew keeps a node's leases from being vacant for another ttl, by the store's clock, and lists all leases.
	Renew(ctx context.Context, node string, ttl time.Duration) ([]Lease, error)
	// Leave makes a node's leases vacant at once.
	Leave(ctx context.Context, node string) error
	// Find returns a vacant lease of term 0 for an agent that has never had one.
	Find(ctx context.Context, agent agents.ID) (Lease, error)
	// Take begins a new term, whoever has the present one.
	Take(ctx context.Context, agent agents.ID, node string) (Lease, LeasedJournal, error)
	// Adopt is Take for a vacant lease. It returns ErrNotVacant for any other.
	Adopt(ctx context.Context, agent agents.ID, node string) (Lease, LeasedJournal, error)
}

// Lease says which node writes an agent's conversations.
type Lease struct {
	Agent agents.ID
	Node  string
	// Term rises with each Take.
	Term int64
	// Vacant means that the node has left, or has not renewed in time.
	Vacant bool
}

// LeasedJournal is one agent's part of the journal, for one term. Its epoch lasts across terms.
// Once a later term has begun, Load and Commit return ErrFenced and store nothing. After any
// other failure of Commit the changes may have been stored, or may yet be: a Commit that
// follows a Load either comes after exactly what that Load returned, or fails.
type LeasedJournal interface {
	Journal
	// Close ends the journal's own work. It does not give up the lease.
	Close()
}

// What Leases and its journals can return.
var (
	ErrNotVacant = errors.New("another node has this agent")
	ErrFenced    = errors.New("another node has taken this agent over")
)
