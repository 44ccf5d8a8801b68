package gormstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/patchbay/patchbay/domain/journal"
)

// A commit appends one row to the log, however many conversations it covers.
// Now and then the log is folded into tables by conversation, where what has
// been evicted or replaced can be deleted.
var journalMigrations = []string{`
CREATE TABLE journal_head (
	id          INTEGER PRIMARY KEY CHECK (id = 1),
	epoch       TEXT NOT NULL,
	seq_floor   INTEGER NOT NULL,
	last_folded INTEGER NOT NULL
);
CREATE TABLE journal_log (id INTEGER PRIMARY KEY, changes BLOB NOT NULL);
CREATE TABLE journal_streams (
	agent           TEXT NOT NULL,
	conversation    TEXT NOT NULL,
	evicted_through INTEGER NOT NULL,
	last_seq        INTEGER NOT NULL,
	PRIMARY KEY (agent, conversation)
) WITHOUT ROWID;
CREATE TABLE journal_chunks (
	agent        TEXT NOT NULL,
	conversation TEXT NOT NULL,
	last_seq     INTEGER NOT NULL,
	events       BLOB NOT NULL,
	PRIMARY KEY (agent, conversation, last_seq)
);
CREATE TABLE journal_records (
	agent        TEXT NOT NULL,
	conversation TEXT NOT NULL,
	name         TEXT NOT NULL,
	value        BLOB NOT NULL,
	PRIMARY KEY (agent, conversation, name)
);
`}

var errJournalInUse = errors.New("another gateway is using it; stop that one, or give this one its own --data-dir")

type journalHead struct {
	ID         int
	Epoch      string
	SeqFloor   int64
	LastFolded int64
}

func (journalHead) TableName() string { return "journal_head" }

// JournalConfig says where and how a journal is kept.
type JournalConfig struct {
	Path string
	// Sync makes each commit survive a power cut, and not only a killed process.
	Sync bool
	Log  *slog.Logger
}

// Journal is a ports.Journal. Only one process can have it open.
type Journal struct {
	path string
	db   *gorm.DB
	lock io.Closer
	tip  *tip

	loaded     *journal.Contents // read while opening, for the first Load
	lastCommit int64
	log        stretches
	mustFold   bool
	scratch    []byte
}

// OpenJournal opens or creates a journal. A damaged file is set aside, since
// it holds only what agents also keep. Whenever stored events may have been
// lost, a new epoch begins.
func OpenJournal(config JournalConfig) (_ *Journal, err error) {
	j := &Journal{path: config.Path}
	defer func() {
		if err != nil {
			err = fmt.Errorf("open journal %s: %w", config.Path, errors.Join(err, j.release()))
		}
	}()
	if j.lock, err = lockJournal(config.Path + lockSuffix); err != nil {
		return nil, err
	}
	// Once the migrations are through, a statement is only refused if the schema has been altered.
	if err = j.open(config); isDamage(err) || j.db != nil && isRefused(err) {
		err = j.replaceDamaged(config, err)
	}
	return j, err
}

func (j *Journal) open(config JournalConfig) (err error) {
	level, state := neverSyncs, tipRunning
	if config.Sync {
		level, state = survivesPowerCut, tipSyncing
	}
	if j.db, err = openSQLite(config.Path, level, journalMigrations); err != nil {
		return err
	}
	if err := j.checkColumns(); err != nil {
		return err
	}
	previous, err := readTip(config.Path + tipSuffix)
	if err != nil {
		return err
	}
	var head journalHead
	if err := j.db.Limit(1).Find(&head).Error; err != nil {
		return err
	}
	if err := j.db.Raw("SELECT max(?, coalesce(max(id), 0)) FROM journal_log", head.LastFolded).Scan(&j.lastCommit).Error; err != nil {
		return err
	}
	isNew := head.Epoch == ""
	if isNew {
		if err := j.db.Create(&journalHead{ID: 1, Epoch: uuid.NewString()}).Error; err != nil {
			return err
		}
	}
	if firstStart := isNew && previous == nil; !firstStart && !previous.vouchesFor(head.Epoch, j.lastCommit) {
		config.Log.Warn("the journal may have lost its newest events, so viewers will reload their conversations")
		if err := j.beginEpoch(); err != nil {
			return err
		}
	}
	contents, err := j.read(context.Background(), min(maxReaders, runtime.GOMAXPROCS(0)))
	if err != nil {
		return err
	}
	j.loaded = &contents
	j.tip, err = writeTip(config.Path+tipSuffix, tipNote{Commit: j.lastCommit, State: state, Epoch: contents.Epoch, Boot: bootID()})
	return err
}

// beginEpoch moves every seq past any that a viewer may have seen. How many
// events were lost is unknown, but none came faster than one a microsecond.
func (j *Journal) beginEpoch() error {
	const ifTheClockIsBehind = 1 << 32
	// A power cut may have stored some of the file's pages and not others.
	var verdict string
	if err := j.db.Raw("PRAGMA integrity_check(1)").Scan(&verdict).Error; err != nil {
		return err
	} else if verdict != "ok" {
		return fmt.Errorf("%w: %s", errJournalDamaged, verdict)
	}
	if err := j.fold(context.Background(), wholeLog); err != nil {
		return err
	}
	return j.db.Transaction(func(tx *gorm.DB) error {
		var highest int64
		err := tx.Raw("SELECT max(seq_floor, (SELECT coalesce(max(last_seq), 0) FROM journal_streams)) FROM journal_head").Scan(&highest).Error
		floor := max(time.Now().UnixMicro(), highest+ifTheClockIsBehind)
		return errors.Join(err,
			tx.Exec("UPDATE journal_head SET epoch = ?, seq_floor = ?", uuid.NewString(), floor).Error,
			tx.Exec("UPDATE journal_streams SET evicted_through = ?, last_seq = ?", floor, floor).Error,
			tx.Exec("DELETE FROM journal_chunks").Error,
		)
	})
}

func isDamage(err error) bool { return isCorrupt(err) || errors.Is(err, errJournalDamaged) }

func (j *Journal) replaceDamaged(config JournalConfig, damage error) error {
	if j.db != nil {
		_ = closeSQLite(j.db) // it is damaged already
	}
	j.db, j.lastCommit = nil, 0
	aside := config.Path + ".damaged-" + time.Now().UTC().Format("20060102T150405")
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Rename(config.Path+suffix, aside+suffix); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	config.Log.Error("the journal is damaged; it was set aside and a new one begun", "moved_to", aside, "error", damage)
	// A tip that vouches for nothing tells the new journal that it is not the first.
	if err := os.WriteFile(config.Path+tipSuffix, nil, 0o600); err != nil {
		return err
	}
	return j.open(config)
}

// Commit implements ports.Journal.
func (j *Journal) Commit(ctx context.Context, changes []journal.Change) error {
	j.loaded = nil
	if j.mustFold {
		if err := j.fold(ctx, wholeLog); err != nil {
			return fmt.Errorf("fold the journal: %w", err)
		}
	}
	j.scratch = sealed(appendChanges(j.scratch[:0], changes))
	// Every token pays for this statement, so it skips GORM's builder.
	if _, err := j.db.ConnPool.ExecContext(ctx, "INSERT INTO journal_log (id, changes) VALUES (?, ?)", j.lastCommit+1, j.scratch); err != nil {
		// Whether the row is there or not, a fold settles it before the next.
		j.mustFold = true
		return err
	}
	j.lastCommit++
	j.tip.advance(j.lastCommit)
	if due := j.log.add(j.lastCommit, len(j.scratch), changes, time.Now()); due > 0 {
		// The changes are stored, so a failure here is the next commit's to report.
		_ = j.fold(ctx, due)
	}
	if len(j.scratch) > stretchBytes {
		j.scratch = nil
	}
	return nil
}

// Close marks the journal as whole, and releases it.
func (j *Journal) Close() error {
	err := errors.Join(j.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)").Error, closeSQLite(j.db))
	// The mark must be true even after a power cut. Closing a second descriptor any sooner would drop SQLite's locks.
	if j.db = nil; err == nil {
		err = errors.Join(syncFile(j.path), syncFile(j.path+"-wal"))
	}
	if err == nil {
		err = j.tip.markClosed()
	}
	return errors.Join(err, j.release())
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (j *Journal) release() (err error) {
	if j.db != nil {
		err = closeSQLite(j.db)
	}
	if j.tip != nil {
		err = errors.Join(err, j.tip.file.Close())
	}
	if j.lock != nil {
		err = errors.Join(err, j.lock.Close())
	}
	return err
}
