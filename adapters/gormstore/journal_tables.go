package gormstore

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
)

// rowsPerInsert keeps a statement's variables well inside SQLite's limit.
const rowsPerInsert = 64

// blob stops GORM from spreading a byte slice over a list of values.
type blob []byte

func (b blob) Value() (driver.Value, error) { return []byte(b), nil }

type (
	journalLog struct {
		ID      int64
		Changes []byte
	}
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

func (journalLog) TableName() string { return "journal_log" }

// Load implements ports.Journal.
func (j *Journal) Load(ctx context.Context) (contents journal.Contents, err error) {
	if loaded := j.loaded; loaded != nil {
		j.loaded = nil
		return *loaded, nil
	}
	db := j.db.WithContext(ctx)
	var (
		head    journalHead
		streams []journalStream
		chunks  []journalChunk
		records []journalRecord
	)
	err = errors.Join(db.Take(&head).Error, db.Find(&streams).Error, db.Order("agent, conversation, last_seq").Find(&chunks).Error, db.Find(&records).Error)
	if err != nil {
		return contents, err
	}
	contents = journal.Contents{Epoch: head.Epoch, SeqFloor: head.SeqFloor, Streams: map[journal.Key]*journal.Stream{}}
	for _, s := range streams {
		contents.Apply(journal.Change{Key: journal.Key{Agent: s.Agent, Conversation: s.Conversation}, EvictedThrough: s.EvictedThrough})
	}
	for _, chunk := range chunks {
		events, err := readEvents(chunk.Events)
		if err != nil {
			return contents, err
		}
		contents.Apply(journal.Change{Key: journal.Key{Agent: chunk.Agent, Conversation: chunk.Conversation}, Events: events})
	}
	for _, r := range records {
		value, err := unsealed(r.Value)
		if err != nil {
			return contents, err
		}
		contents.Apply(journal.Change{Key: journal.Key{Agent: r.Agent, Conversation: r.Conversation}, Records: []journal.Record{{Name: r.Name, Value: value}}})
	}
	if _, j.unfolded, err = readLog(db, contents.Apply); err != nil {
		return contents, err
	}
	return contents, checkSeqs(contents)
}

func checkSeqs(contents journal.Contents) error {
	for key, stream := range contents.Streams {
		for i, e := range stream.Events {
			if e.Seq != stream.EvictedThrough+1+int64(i) {
				return fmt.Errorf("%w: conversation %q has a hole before seq %d", errJournalDamaged, key.Conversation, e.Seq)
			}
		}
	}
	return nil
}

// readLog visits the log's changes in order, and returns its last id and its size.
func readLog(db *gorm.DB, visit func(journal.Change)) (lastID int64, bytes int, err error) {
	var rows []journalLog
	if err := db.Order("id").Find(&rows).Error; err != nil {
		return 0, 0, err
	}
	for _, row := range rows {
		if err := readChanges(row.Changes, visit); err != nil {
			return 0, 0, err
		}
		lastID, bytes = row.ID, bytes+len(row.Changes)
	}
	return lastID, bytes, nil
}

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

// fold empties the log into the other tables, all at once or not at all.
func (j *Journal) fold(ctx context.Context) error {
	lastCommit := j.lastCommit
	err := j.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		sums := map[journal.Key]*folded{}
		lastID, _, err := readLog(tx, func(c journal.Change) {
			if sums[c.Key] == nil {
				sums[c.Key] = new(folded)
			}
			sums[c.Key].add(c)
		})
		if err != nil {
			return err
		}
		lastCommit = max(lastCommit, lastID)
		// Deleting first frees the pages that the new rows will take.
		if err := tx.Exec("DELETE FROM journal_log").Error; err != nil {
			return err
		}
		if err := writeFolded(tx, sums); err != nil {
			return err
		}
		return tx.Exec("UPDATE journal_head SET last_folded = ?", lastCommit).Error
	})
	if j.mustFold = err != nil; err == nil {
		j.lastCommit, j.unfolded, j.foldedAt = lastCommit, 0, time.Now()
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
