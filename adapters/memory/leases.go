package memory

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
)

// Leases is a ports.Leases.
type Leases struct {
	mu      sync.Mutex
	expires map[string]time.Time // by node
	parts   map[agents.ID]part
}

// part is one agent's lease and journal.
type part struct {
	node    string
	term    int64
	journal *Journal
}

// NewLeases returns a store in which no agent has had a lease.
func NewLeases() *Leases {
	return &Leases{expires: map[string]time.Time{}, parts: map[agents.ID]part{}}
}

func (l *Leases) lease(agent agents.ID) ports.Lease {
	p := l.parts[agent]
	return ports.Lease{Agent: agent, Node: p.node, Term: p.term, Vacant: !time.Now().Before(l.expires[p.node])}
}

// Renew implements ports.Leases.
func (l *Leases) Renew(_ context.Context, node string, ttl time.Duration) (list []ports.Lease, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expires[node] = time.Now().Add(ttl)
	for _, agent := range slices.Sorted(maps.Keys(l.parts)) {
		list = append(list, l.lease(agent))
	}
	return list, nil
}

// Leave implements ports.Leases.
func (l *Leases) Leave(_ context.Context, node string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.expires, node)
	return nil
}

// Find implements ports.Leases.
func (l *Leases) Find(_ context.Context, agent agents.ID) (ports.Lease, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lease(agent), nil
}

// Take implements ports.Leases.
func (l *Leases) Take(_ context.Context, agent agents.ID, node string) (ports.Lease, ports.LeasedJournal, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	leased := l.beginTerm(agent, node)
	return l.lease(agent), leased, nil
}

// Adopt implements ports.Leases.
func (l *Leases) Adopt(_ context.Context, agent agents.ID, node string) (ports.Lease, ports.LeasedJournal, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.lease(agent).Vacant {
		return ports.Lease{}, nil, ports.ErrNotVacant
	}
	leased := l.beginTerm(agent, node)
	return l.lease(agent), leased, nil
}

func (l *Leases) beginTerm(agent agents.ID, node string) ports.LeasedJournal {
	p := l.parts[agent]
	if p.node, p.term = node, p.term+1; p.journal == nil {
		p.journal = NewJournal()
	}
	l.parts[agent] = p
	return leasedJournal{l, agent, p}
}

type leasedJournal struct {
	leases *Leases
	agent  agents.ID
	part
}

func (j leasedJournal) Load(ctx context.Context) (journal.Contents, error) {
	j.leases.mu.Lock()
	defer j.leases.mu.Unlock()
	if j.leases.parts[j.agent].term != j.term {
		return journal.Contents{}, ports.ErrFenced
	}
	return j.journal.Load(ctx)
}

func (j leasedJournal) Commit(ctx context.Context, changes []journal.Change) error {
	j.leases.mu.Lock()
	defer j.leases.mu.Unlock()
	if j.leases.parts[j.agent].term != j.term {
		return ports.ErrFenced
	}
	return j.journal.Commit(ctx, changes)
}

func (leasedJournal) Close() {}
