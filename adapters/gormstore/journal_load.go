package gormstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/patchbay/patchbay/domain/journal"
)

// Load implements ports.Journal.
func (j *Journal) Load(ctx context.Context) (journal.Contents, error) {
	if loaded := j.loaded; loaded != nil {
		j.loaded = nil
		return *loaded, nil
	}
	// Another connection would open the path again, which may no longer name this file.
	return j.read(ctx, 1)
}

func (j *Journal) read(ctx context.Context, connections int) (contents journal.Contents, err error) {
	db := j.db.WithContext(ctx)
	var (
		head    journalHead
		streams []journalStream
		records []journalRecord
	)
	err = errors.Join(db.Take(&head).Error, db.Find(&streams).Error, db.Find(&records).Error)
	if err != nil {
		return contents, err
	}
	contents = journal.Contents{Epoch: head.Epoch, SeqFloor: head.SeqFloor, Streams: map[journal.Key]*journal.Stream{}}
	for _, s := range streams {
		contents.Apply(journal.Change{Key: journal.Key{Agent: s.Agent, Conversation: s.Conversation}, EvictedThrough: s.EvictedThrough})
	}
	chunks, err := readChunks(db, connections)
	if err != nil {
		return contents, err
	}
	for _, chunk := range chunks {
		contents.Apply(chunk)
	}
	for _, r := range records {
		value, err := unsealed(r.Value)
		if err != nil {
			return contents, err
		}
		contents.Apply(journal.Change{Key: journal.Key{Agent: r.Agent, Conversation: r.Conversation}, Records: []journal.Record{{Name: r.Name, Value: value}}})
	}
	lastCommit, bytes, err := readLog(db, wholeLog, contents.Apply)
	if err != nil {
		return contents, err
	}
	if j.log = (stretches{}); bytes > 0 {
		j.log.add(lastCommit, bytes, nil, time.Now())
	}
	return contents, checkSeqs(contents)
}

// readChunks returns every chunk, each stream's in order. They are nearly all of a journal, and
// the gateway does not listen until it has them, so several connections read a share each.
func readChunks(db *gorm.DB, connections int) ([]journal.Change, error) {
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	shares := make([][]journal.Change, connections)
	pool.SetMaxOpenConns(connections)
	defer pool.SetMaxOpenConns(1)
	var readers errgroup.Group
	for i := range shares {
		readers.Go(func() (err error) {
			shares[i], err = readShare(db, i, connections)
			return err
		})
	}
	err = readers.Wait()
	chunks := slices.Concat(shares...)
	slices.SortFunc(chunks, func(a, b journal.Change) int { return cmp.Compare(a.Events[0].Seq, b.Events[0].Seq) })
	return chunks, err
}

func readShare(db *gorm.DB, share, of int) (chunks []journal.Change, err error) {
	rows, err := db.Raw("SELECT agent, conversation, events FROM journal_chunks WHERE rowid % ? = ?", of, share).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var change journal.Change
		var chunk sql.RawBytes
		if err := rows.Scan(&change.Agent, &change.Conversation, &chunk); err != nil {
			return nil, err
		}
		if change.Events, err = readEvents(chunk); err != nil {
			return nil, err
		}
		if len(change.Events) > 0 {
			chunks = append(chunks, change)
		}
	}
	return chunks, rows.Err()
}

// checkColumns names every column, since one whose name is damaged would be read as zero, or missed until a fold.
func (j *Journal) checkColumns() error {
	db := j.db.Session(&gorm.Session{QueryFields: true})
	return errors.Join(
		db.Limit(1).Find(new(journalHead)).Error, db.Limit(1).Find(new(journalStream)).Error,
		db.Limit(1).Find(new(journalChunk)).Error, db.Limit(1).Find(new(journalRecord)).Error,
	)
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

// readLog visits the log's changes in order, up to a commit, and returns the last id and the size of what it read.
func readLog(db *gorm.DB, through int64, visit func(journal.Change)) (lastID int64, bytes int, err error) {
	rows, err := db.Raw("SELECT id, changes FROM journal_log WHERE id <= ? ORDER BY id", through).Rows()
	if err != nil {
		return 0, 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var changes []byte
		if err := rows.Scan(&lastID, &changes); err != nil {
			return 0, 0, err
		}
		if err := readChanges(changes, visit); err != nil {
			return 0, 0, err
		}
		bytes += len(changes)
	}
	return lastID, bytes, rows.Err()
}
