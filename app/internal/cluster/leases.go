package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/ports"
)

const (
	renewPeriod = time.Second
	// leaseTTL is how long a silent node keeps the agents that have not dialled another.
	leaseTTL = 5 * time.Second
)

// LeasesReady returns why this node cannot store chat, if it cannot.
func (n *Node) LeasesReady() error {
	if err := n.renewal.Load(); err != nil {
		return *err
	}
	return nil
}

// keepLeases renews until the node stops.
func (n *Node) keepLeases() {
	ticker := time.NewTicker(renewPeriod)
	defer ticker.Stop()
	var steadySince time.Time
	for last := time.Now(); ; {
		select {
		case <-n.ctx.Done():
			return
		case <-ticker.C:
		case <-n.due:
		}
		// After an outage every lease has run out, and each node gets the time to renew its own.
		if time.Since(last) > leaseTTL-renewPeriod {
			steadySince = time.Now()
		}
		failing := n.LeasesReady() != nil
		switch err := n.renew(n.ctx, time.Since(steadySince) > leaseTTL); {
		case err == nil:
			if last = time.Now(); failing {
				n.Log.Info("the database is back")
			}
		case !failing && n.ctx.Err() == nil:
			n.Log.Error("cannot renew this node's leases; chat is refused until the database is back", "error", err)
		}
	}
}

func (n *Node) renew(ctx context.Context, mayAdopt bool) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTTL/2)
	defer cancel()
	leases, err := n.Leases.Renew(ctx, n.name, leaseTTL)
	if n.renewal.Store(&err); err != nil {
		return err
	}
	var vacant []agents.ID
	for _, lease := range leases {
		s := n.learn(lease)
		if s.tidy(); n.route(lease.Agent).chat == nil && (lease.Node == n.name || lease.Vacant && mayAdopt) {
			vacant = append(vacant, lease.Agent)
		}
	}
	select {
	case n.vacancies <- vacant:
	default: // they will still be vacant next time
	}
	return nil
}

// fillVacancies gives a node to the agents that have none, so that their conversations can be read and their runs time out.
func (n *Node) fillVacancies() {
	for {
		select {
		case <-n.ctx.Done():
			return
		case vacant := <-n.vacancies:
			for _, agent := range vacant {
				if err := n.seat(agent).adopt(n.ctx); err != nil && !errors.Is(err, ports.ErrNotVacant) && n.ctx.Err() == nil {
					n.Log.Error("cannot take an agent's conversations", "agent_id", agent, "error", err)
				}
			}
		}
	}
}

// refresh reads an agent's lease now. Without the database, what the node has heard will do.
func (n *Node) refresh(agent agents.ID) {
	if n.LeasesReady() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(n.ctx, lookupTimeout)
	defer cancel()
	if lease, err := n.Leases.Find(ctx, agent); err == nil && lease.Term != 0 {
		n.learn(lease)
	}
}

func (n *Node) learn(lease ports.Lease) *seat {
	s := n.seatFor(lease.Agent)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.learn(lease)
	return s
}
