//go:build !wasip1

package gormstore

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
)

const (
	compactAfterBytes = 1 << 20
	rowOverheadBytes  = 128 // so that many small commits count for what they cost
	sumPartBytes      = 1 << 20

	// Together these have a commit compacted within ten minutes, so that evicted text goes.
	compactAfterTime = 8 * time.Minute
	sweepEvery       = time.Minute

	// rowTimeout is for each row after the first, so that a long log is not taken for a hung server.
	rowTimeout = 3 * statementTimeout
)

// agentLog is one agent's lease and rows at one moment. Its term is 0 if there is no lease.
type agentLog struct {
	journal.Contents
	term, version         int64
	sumBytes, commitBytes int
}

const readLogSQL = `
SELECT l.term, l.version, l.epoch, l.seq_floor, l.epoch_version, coalesce(g.version, 0), coalesce(g.part, 0), g.changes
FROM journal_leases l LEFT JOIN journal_log g USING (agent) WHERE l.agent = $1 ORDER BY g.version, g.part`

func (p *Postgres) readLog(ctx context.Context, agent agents.ID) (log agentLog, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(statementTimeout, func() { cancel(context.DeadlineExceeded) })
	defer stalled.Stop()

	var (
		epochVersion, version, part int64
		row                         []byte
		inEpoch                     bool
	)
	log.Streams = map[journal.Key]*journal.Stream{}
	rows, _ := p.loads.Query(ctx, readLogSQL, []byte(agent)) // rows carries the error
	_, err = pgx.ForEachRow(rows, []any{&log.term, &log.version, &log.Epoch, &log.SeqFloor, &epochVersion, &version, &part, &row}, func() error {
		stalled.Reset(rowTimeout)
		if !inEpoch && version > epochVersion {
			inEpoch = true
			log.skipToFloor()
		}
		return log.add(part, row)
	})
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return log, context.Cause(ctx)
	} else if err != nil {
		return log, err
	}
	if !inEpoch {
		log.skipToFloor()
	}
	return log, checkSeqs(log.Contents)
}

func (log *agentLog) add(part int64, row []byte) error {
	switch {
	case row == nil:
		return nil
	case part == 0:
		log.commitBytes += len(row) + rowOverheadBytes
	case part == 1:
		clear(log.Streams)
		log.sumBytes, log.commitBytes = len(row), 0
	default:
		log.sumBytes += len(row)
	}
	return readChanges(row, func(c journal.Change) {
		for i := range c.Records {
			c.Records[i].Value = bytes.Clone(c.Records[i].Value) // or it would pin the row
		}
		log.Apply(c)
	})
}

// skipToFloor drops the events of earlier epochs, and keeps their records.
func (log *agentLog) skipToFloor() {
	for _, stream := range log.Streams {
		if stream.EvictedThrough > 0 || len(stream.Events) > 0 {
			stream.Apply(journal.Change{EvictedThrough: log.SeqFloor})
		}
	}
}

// sumParts returns at least one row. Read in order, they give streams.
func sumParts(streams map[journal.Key]*journal.Stream) (parts [][]byte, size int) {
	var part []byte
	add := func(c journal.Change) {
		if len(part) >= sumPartBytes {
			parts, size, part = append(parts, sealed(part)), size+len(part), nil
		}
		part = appendChanges(part, []journal.Change{c})
	}
	for key, stream := range streams {
		add(journal.Change{Key: key, EvictedThrough: stream.EvictedThrough})
		for name, value := range stream.Records {
			add(journal.Change{Key: key, Records: []journal.Record{{Name: name, Value: value}}})
		}
		for events := range slices.Chunk(stream.Events, 64) {
			add(journal.Change{Key: key, Events: events})
		}
	}
	return append(parts, sealed(part)), size + len(part)
}

// A sum says what its rows said, so any node may write one, even beside another that does, and
// it locks nothing that a commit needs. Only a database that has gone back since would be misled.
const replaceBySumSQL = `
WITH replaced AS (
	DELETE FROM journal_log WHERE agent = $1 AND version <= $2
	AND EXISTS (SELECT FROM journal_leases WHERE agent = $1 AND version >= $2 AND epoch = $3)
	RETURNING 1
)
INSERT INTO journal_log (agent, version, part, changes)
SELECT $1, $2, part, changes FROM unnest($4::bytea[]) WITH ORDINALITY AS parts (changes, part)
WHERE (SELECT count(*) FROM replaced) > 0`

// compact replaces an agent's rows by their sum, and returns its size. It logs its own failure.
func (p *Postgres) compact(ctx context.Context, agent agents.ID) (size int, err error) {
	select {
	case p.compacting <- struct{}{}:
		defer func() { <-p.compacting }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	log, err := p.readLog(ctx, agent)
	if err == nil {
		size, err = p.replaceBySum(ctx, agent, log)
	}
	if err != nil && ctx.Err() == nil {
		p.log.Warn("an agent's journal was not compacted", "agent_id", agent, "error", err)
	}
	return size, err
}

func (p *Postgres) replaceBySum(ctx context.Context, agent agents.ID, log agentLog) (size int, err error) {
	parts, size := sumParts(log.Streams)
	ctx, cancel := context.WithTimeout(ctx, rowTimeout+timeToSend(size+log.commitBytes))
	defer cancel()
	_, err = p.loads.Exec(ctx, replaceBySumSQL, []byte(agent), log.version, log.Epoch, parts)
	return size, err
}

// Two sums are what two compactions at once can leave.
const sweepSQL = `
WITH forgotten AS (
	DELETE FROM journal_nodes WHERE node IN (SELECT node FROM journal_nodes WHERE expires_at < now() - interval '1 hour' FOR UPDATE SKIP LOCKED)
)
SELECT agent FROM journal_log GROUP BY agent
HAVING min(written_at) FILTER (WHERE part = 0) < now() - $1::interval OR count(*) FILTER (WHERE part = 1) > 1
ORDER BY random()`

// sweep compacts the logs that have old commits, whoever has their leases, and forgets long-dead nodes.
func (p *Postgres) sweep(ctx context.Context) error {
	query, cancel := context.WithTimeout(ctx, rowTimeout)
	defer cancel()
	rows, _ := p.loads.Query(query, sweepSQL, compactAfterTime) // rows carries the error
	due, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	for _, agent := range due {
		_, _ = p.compact(ctx, agents.ID(agent)) // the next sweep tries again
	}
	return err
}

func (p *Postgres) sweepUntilClosed() {
	for {
		select {
		case <-p.life.Done():
			return
		case <-time.After(sweepEvery):
		}
		if err := p.sweep(p.life); err != nil && p.life.Err() == nil {
			p.log.Warn("the journal was not swept", "error", err)
		}
	}
}
