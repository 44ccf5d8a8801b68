//go:build !wasip1

package gormstore

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/ports"
)

var errOutOfStep = errors.New("the journal is not as this node last saw it, and must be loaded again")

// postgresJournal is a ports.LeasedJournal.
type postgresJournal struct {
	store *Postgres
	lease ports.Lease
	life  context.Context
	end   context.CancelFunc

	// Owned by the journal's user.
	version int64
	grown   int // bytes since the last compaction began

	// Shared with the compaction.
	compaction sync.Mutex // held while one runs
	sumBytes   atomic.Int64
	damaged    atomic.Bool
}

// The swap of versions means that of a commit that timed out and the one after it, at most one is stored.
const commitSQL = `
WITH swapped AS (
	UPDATE journal_leases SET version = version + 1 WHERE agent = $1 AND term = $2 AND version = $3 RETURNING agent, version
)
INSERT INTO journal_log (agent, version, part, changes) SELECT agent, version, 0, $4 FROM swapped`

func (j *postgresJournal) Commit(ctx context.Context, changes []journal.Change) error {
	row := sealed(appendChanges(nil, changes))
	ctx, cancel := context.WithTimeout(ctx, timeToSend(len(row)))
	defer cancel()
	if j.damaged.Load() {
		return j.whyNotStored(ctx)
	}
	result, err := j.store.commits.Exec(ctx, commitSQL, []byte(j.lease.Agent), j.lease.Term, j.version, row)
	if err != nil {
		return inPostgres("commit", err)
	}
	if result.RowsAffected() == 0 {
		return j.whyNotStored(ctx)
	}
	j.version++
	j.grown += len(row) + rowOverheadBytes
	j.compactIfGrown()
	return nil
}

func (j *postgresJournal) whyNotStored(ctx context.Context) error {
	switch present, err := j.store.Leases().Find(ctx, j.lease.Agent); {
	case err != nil:
		return err
	case present.Term > j.lease.Term:
		return ports.ErrFenced
	}
	return errOutOfStep
}

func (j *postgresJournal) Load(ctx context.Context) (journal.Contents, error) {
	log, err := j.store.readLog(ctx, j.lease.Agent)
	damaged := errors.Is(err, errJournalDamaged)
	if log.term > j.lease.Term {
		return journal.Contents{}, ports.ErrFenced
	}
	if damaged || err == nil && (log.term < j.lease.Term || log.version < j.version) {
		if damaged {
			j.store.log.Error("an agent's journal is damaged; it is dropped and a new one begun", "agent_id", j.lease.Agent, "error", err)
		} else {
			j.store.log.Warn("the database has lost an agent's newest events, so viewers will reload their conversations", "agent_id", j.lease.Agent)
		}
		if err := j.beginEpoch(ctx, damaged); err != nil {
			return journal.Contents{}, err
		}
		if log, err = j.store.readLog(ctx, j.lease.Agent); log.term > j.lease.Term {
			return journal.Contents{}, ports.ErrFenced
		}
	}
	if err != nil {
		return journal.Contents{}, inPostgres("load the journal", err)
	}
	j.version, j.grown = log.version, log.commitBytes
	j.sumBytes.Store(int64(log.sumBytes))
	j.damaged.Store(false)
	return log.Contents, nil
}

// This also puts the term back, if the database has lost that too. The version
// moves past any that a commit still on its way could name.
const beginEpochSQL = `
WITH begun AS (
	INSERT INTO journal_leases AS l (agent, node, term, version, epoch, epoch_version, seq_floor, origin)
	VALUES ($1, $2, $3, $4::bigint + 1, $5, $4::bigint + 1, ` + nowMicros + `, ` + currentOrigin + `)
	ON CONFLICT (agent) DO UPDATE SET
		node = excluded.node, term = excluded.term, epoch = excluded.epoch, origin = excluded.origin, seq_floor = ` + nextFloor + `,
		version = greatest(l.version + 1, excluded.version), epoch_version = greatest(l.version + 1, excluded.version)
	WHERE l.term <= excluded.term
	RETURNING agent
)
DELETE FROM journal_log WHERE $6 AND agent = (SELECT agent FROM begun)`

// beginEpoch does nothing once a later term has begun.
func (j *postgresJournal) beginEpoch(ctx context.Context, dropLog bool) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	_, err := j.store.commits.Exec(ctx, beginEpochSQL, []byte(j.lease.Agent), j.lease.Node, j.lease.Term, j.version, uuid.NewString(), dropLog)
	return inPostgres("begin an epoch", err)
}

// compactIfGrown lets the log double, which keeps the work of compacting in proportion to what is written.
func (j *postgresJournal) compactIfGrown() {
	if int64(j.grown) < max(compactAfterBytes, j.sumBytes.Load()) || !j.compaction.TryLock() {
		return
	}
	j.grown = 0
	go func() {
		defer j.compaction.Unlock()
		switch size, err := j.store.compact(j.life, j.lease.Agent); {
		case err == nil:
			j.sumBytes.Store(int64(size))
		case errors.Is(err, errJournalDamaged):
			j.damaged.Store(true) // the next commit fails, and the Load after it mends the log
		}
	}()
}

func (j *postgresJournal) Close() {
	j.end()
	j.compaction.Lock()
	defer j.compaction.Unlock()
}
