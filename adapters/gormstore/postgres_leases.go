//go:build !wasip1

package gormstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/ports"
)

// Parts of statements, in which l is a row of journal_leases.
const (
	nowMicros = `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`
	isVacant  = `NOT EXISTS (SELECT FROM journal_nodes n WHERE n.node = l.node AND n.expires_at > clock_timestamp())`
	// nextFloor is past any seq that a viewer may have seen, for the reason given at beginEpoch.
	nextFloor = `greatest(` + nowMicros + `, l.seq_floor + (1::bigint << 32))`
)

// postgresLeases is a ports.Leases. Each method is one statement outside any
// transaction, so a node that is paused holds no lock.
type postgresLeases struct{ *Postgres }

// A statement does not see its own changes, hence the test for this node.
const renewSQL = `
WITH renewed AS (
	INSERT INTO journal_nodes VALUES ($1, clock_timestamp() + $2::interval)
	ON CONFLICT (node) DO UPDATE SET expires_at = excluded.expires_at
)
SELECT agent, node, term, node <> $1 AND ` + isVacant + ` FROM journal_leases l ORDER BY agent`

func (p postgresLeases) Renew(ctx context.Context, node string, ttl time.Duration) ([]ports.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	rows, _ := p.renewals.Query(ctx, renewSQL, node, ttl) // rows carries the error
	list, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (lease ports.Lease, err error) {
		var agent []byte
		err = row.Scan(&agent, &lease.Node, &lease.Term, &lease.Vacant)
		lease.Agent = agents.ID(agent)
		return lease, err
	})
	return list, inPostgres("renew leases", err)
}

func (p postgresLeases) Leave(ctx context.Context, node string) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	_, err := p.renewals.Exec(ctx, "DELETE FROM journal_nodes WHERE node = $1", node)
	return inPostgres("give up leases", err)
}

func (p postgresLeases) Find(ctx context.Context, agent agents.ID) (ports.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	lease := ports.Lease{Agent: agent}
	err := p.leases.QueryRow(ctx, "SELECT node, term, "+isVacant+" FROM journal_leases l WHERE agent = $1", []byte(agent)).
		Scan(&lease.Node, &lease.Term, &lease.Vacant)
	if errors.Is(err, pgx.ErrNoRows) {
		return ports.Lease{Agent: agent, Vacant: true}, nil
	}
	return lease, inPostgres("find a lease", err)
}

// A term is at least the time, so that none is used twice even after a restore.
//
// The row that a conflict finds can be newer than the statement's view of journal_nodes,
// so an adopter also checks that it is of the term that the statement sees.
const beginTermSQL = `
WITH here AS (SELECT ` + currentOrigin + ` AS origin)
INSERT INTO journal_leases AS l (agent, node, term, version, epoch, epoch_version, seq_floor, origin)
SELECT $1, $2, ` + nowMicros + `, 0, $3, 0, CASE l.origin WHEN here.origin THEN l.seq_floor ELSE ` + nextFloor + ` END, here.origin
FROM here LEFT JOIN journal_head l ON true
ON CONFLICT (agent) DO UPDATE SET
	node          = excluded.node,
	term          = greatest(l.term + 1, excluded.term),
	epoch         = CASE l.origin WHEN excluded.origin THEN l.epoch ELSE excluded.epoch END,
	epoch_version = CASE l.origin WHEN excluded.origin THEN l.epoch_version ELSE l.version END,
	seq_floor     = CASE l.origin WHEN excluded.origin THEN l.seq_floor ELSE ` + nextFloor + ` END,
	origin        = excluded.origin
WHERE $4 OR ` + isVacant + ` AND l.term = (SELECT term FROM journal_leases WHERE agent = $1)
RETURNING term, version, epoch = $3 AND version > 0, ` + isVacant

func (p postgresLeases) Take(ctx context.Context, agent agents.ID, node string) (ports.Lease, ports.LeasedJournal, error) {
	return p.beginTerm(ctx, agent, node, true)
}

func (p postgresLeases) Adopt(ctx context.Context, agent agents.ID, node string) (ports.Lease, ports.LeasedJournal, error) {
	return p.beginTerm(ctx, agent, node, false)
}

func (p postgresLeases) beginTerm(ctx context.Context, agent agents.ID, node string, fromAnyone bool) (ports.Lease, ports.LeasedJournal, error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	j := &postgresJournal{store: p.Postgres, lease: ports.Lease{Agent: agent, Node: node}}
	var newEpoch bool
	err := p.leases.QueryRow(ctx, beginTermSQL, []byte(agent), node, uuid.NewString(), fromAnyone).Scan(&j.lease.Term, &j.version, &newEpoch, &j.lease.Vacant)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return ports.Lease{}, nil, ports.ErrNotVacant
	case err != nil:
		return ports.Lease{}, nil, inPostgres("take a lease", err)
	case newEpoch:
		p.log.Warn("the database was restored or failed over, so viewers will reload their conversations", "agent_id", agent)
	}
	j.life, j.end = context.WithCancel(p.life)
	return j.lease, j, nil
}

func inPostgres(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s in PostgreSQL: %w", doing, err)
}
