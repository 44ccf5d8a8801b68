package gormstore

import (
	"context"
	"math"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
)

const wholeLog = math.MaxInt64

// rowsPerInsert keeps a statement's variables well inside SQLite's limit.
const rowsPerInsert = 64

type (
	journalStream struct {
		Agent          agents.ID `gorm:"primaryKey"`
		Conversation   string    `gorm:"primaryKey"`
		EvictedThrough int64
		LastSeq        int64
	}
	journalChunk struct {
		Agent        agents.ID
		Conversation string
		LastSeq      int64
		Events       []byte
	}
	journalRecord struct {
		Agent        agents.ID `gorm:"primaryKey"`
		Conversation string    `gorm:"primaryKey"`
		Name         string    `gorm:"primaryKey"`
		Value        []byte
	}
)

// folded is the sum of one stream's changes in the log.
type folded struct {
	erase          bool
	evictedThrough int64
	events         []journal.Event
	records        map[string][]byte // an empty value deletes
}

func (f *folded) add(c journal.Change) {
	if c.Erase || f.records == nil {
		*f = folded{erase: c.Erase, records: map[string][]byte{}}
	}
	f.evictedThrough = max(f.evictedThrough, c.EvictedThrough)
	f.events = journal.After(append(f.events, c.Events...), f.evictedThrough)
	for _, r := range c.Records {
		f.records[r.Name] = r.Value
	}
}

// fold moves the log's rows up to a commit into the other tables, all at once or not at all.
func (j *Journal) fold(ctx context.Context, through int64) error {
	lastCommit := j.lastCommit
	err := j.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		sums := map[journal.Key]*folded{}
		lastID, _, err := readLog(tx, through, func(c journal.Change) {
			if sums[c.Key] == nil {
				sums[c.Key] = new(folded)
			}
			sums[c.Key].add(c)
		})
		if err != nil {
			return err
		}
		lastCommit = max(lastCommit, lastID)
		if through != wholeLog {
			for key, sum := range sums {
				sum.add(journal.Change{EvictedThrough: j.log.evicted(key)})
			}
		}
		// Deleting first frees the pages that the new rows will take.
		if err := tx.Exec("DELETE FROM journal_log WHERE id <= ?", through).Error; err != nil {
			return err
		}
		if err := writeFolded(tx, sums); err != nil {
			return err
		}
		return tx.Exec("UPDATE journal_head SET last_folded = ?", min(lastCommit, through)).Error
	})
	if j.mustFold = err != nil; err == nil {
		j.lastCommit = lastCommit
		j.log.drop(through)
	}
	return err
}

func writeFolded(tx *gorm.DB, sums map[journal.Key]*folded) error {
	var (
		streams []journalStream
		chunks  []journalChunk
		records []journalRecord
	)
	for key, f := range sums {
		if err := deleteOutdated(tx, key, f); err != nil {
			return err
		}
		stream := journalStream{key.Agent, key.Conversation, f.evictedThrough, f.evictedThrough}
		if n := len(f.events); n > 0 {
			stream.LastSeq = f.events[n-1].Seq
			chunks = append(chunks, journalChunk{key.Agent, key.Conversation, stream.LastSeq, sealed(appendEvents(nil, f.events))})
		}
		if stream.LastSeq > 0 {
			streams = append(streams, stream)
		}
		for name, value := range f.records {
			if len(value) > 0 {
				records = append(records, journalRecord{key.Agent, key.Conversation, name, sealed(value[:len(value):len(value)])})
			}
		}
	}
	keepHighest := clause.OnConflict{
		Columns: []clause.Column{{Name: "agent"}, {Name: "conversation"}},
		DoUpdates: clause.Assignments(map[string]any{
			"evicted_through": gorm.Expr("max(evicted_through, excluded.evicted_through)"),
			"last_seq":        gorm.Expr("max(last_seq, excluded.last_seq)"),
		}),
	}
	if err := tx.Clauses(keepHighest).CreateInBatches(streams, rowsPerInsert).Error; err != nil {
		return err
	}
	if err := tx.CreateInBatches(chunks, rowsPerInsert).Error; err != nil {
		return err
	}
	return tx.Clauses(clause.OnConflict{UpdateAll: true}).CreateInBatches(records, rowsPerInsert).Error
}

func deleteOutdated(tx *gorm.DB, key journal.Key, f *folded) (err error) {
	remove := func(table, condition string, values ...any) {
		if err == nil {
			err = tx.Exec("DELETE FROM "+table+" WHERE agent = ? AND conversation = ?"+condition, append([]any{key.Agent, key.Conversation}, values...)...).Error
		}
	}
	if f.erase {
		remove("journal_streams", "")
		remove("journal_chunks", "")
		remove("journal_records", "")
	}
	if f.evictedThrough > 0 {
		remove("journal_chunks", " AND last_seq <= ?", f.evictedThrough)
	}
	for name, value := range f.records {
		if len(value) == 0 {
			remove("journal_records", " AND name = ?", name)
		}
	}
	return err
}
