//go:build !wasip1

package gormstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
)

// copyTimeout is for each table, and each agent's journal.
const copyTimeout = 2 * time.Minute

// Copied counts what CopyToPostgres copied.
type Copied struct {
	// Rows is by table of the credentials file.
	Rows                  map[string]int64
	Conversations, Events int
	// LeftBehind names the file's tables that are not Patchbay's, such as LiveAgent's speech settings.
	LeftBehind []string
}

// CopyToPostgres copies a stopped gateway's store into a database that has no data, all of it or
// none. The files are opened as a gateway opens them, and stay usable. An empty journalPath means
// that there is no journal, as with a LiveAgent gateway's database.
func CopyToPostgres(ctx context.Context, credentialsPath, journalPath, url string, log *slog.Logger) (Copied, error) {
	source, err := openCopySource(ctx, credentialsPath, journalPath, log)
	if err != nil {
		return Copied{}, err
	}
	defer source.close()
	target, err := OpenPostgres(ctx, url, log)
	if err != nil {
		return Copied{}, err
	}
	defer target.Close()

	copied := Copied{Rows: map[string]int64{}}
	err = pgx.BeginFunc(ctx, target.leases, func(tx pgx.Tx) error {
		tables, err := claimTables(ctx, tx, source.tables)
		if err != nil {
			return err
		}
		for _, table := range tables {
			if copied.Rows[table], err = copyTable(ctx, source.credentials, tx, table); err != nil {
				return fmt.Errorf("table %s: %w", table, err)
			}
		}
		copied.LeftBehind = slices.DeleteFunc(source.tables, func(table string) bool { return slices.Contains(tables, table) })
		return copyJournal(ctx, source.contents, tx, &copied)
	})
	if err != nil {
		return Copied{}, fmt.Errorf("copy to PostgreSQL: %w", err)
	}
	return copied, nil
}

// copySource keeps gateways out of its files until it is closed.
type copySource struct {
	credentials *sql.DB
	tables      []string
	journal     *Journal
	contents    journal.Contents
}

func openCopySource(ctx context.Context, credentialsPath, journalPath string, log *slog.Logger) (_ *copySource, err error) {
	// Opening a file would create it.
	if _, err = os.Stat(credentialsPath); err == nil && journalPath != "" {
		_, err = os.Stat(journalPath)
	}
	if err != nil {
		return nil, fmt.Errorf("there is no store to copy: %w", err)
	}
	s := new(copySource)
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if journalPath != "" {
		if s.journal, err = OpenJournal(JournalConfig{Path: journalPath, Log: log}); errors.Is(err, errJournalInUse) {
			return nil, fmt.Errorf("a gateway has %s open: stop it first", journalPath)
		} else if err != nil {
			return nil, err
		}
		if s.contents, err = s.journal.Load(ctx); err != nil {
			return nil, err
		}
	}
	store, err := OpenCredentials(credentialsPath)
	if err != nil {
		return nil, err
	}
	if s.credentials, err = store.db.DB(); err != nil {
		return nil, err
	}
	// In WAL mode, this lock cannot be had while any other connection is open.
	if err := store.db.Exec("PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT").Error; err != nil {
		return nil, fmt.Errorf("a gateway has %s open: stop it first (%w)", credentialsPath, err)
	}
	return s, store.db.Raw(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`).Scan(&s.tables).Error
}

// close has nothing to report, since nothing was written.
func (s *copySource) close() {
	if s.credentials != nil {
		_ = s.credentials.Close()
	}
	if s.journal != nil {
		_ = s.journal.Close()
	}
}

// claimTables returns those of names that the target has, each after the ones that it can refer
// to. It locks them and the journal against other writers, and checks that they are empty.
func claimTables(ctx context.Context, tx pgx.Tx, names []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	// The transaction is idle while SQLite is read.
	if _, err := tx.Exec(ctx, fmt.Sprintf("SET LOCAL idle_in_transaction_session_timeout = %d", copyTimeout.Milliseconds())); err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `SELECT relname::text FROM pg_class WHERE relname = ANY($1) AND relkind = 'r'
		AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'patchbay_formats'::regclass) ORDER BY oid`, names)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, err
	}
	for _, table := range append(slices.Clone(tables), "journal_leases", "journal_log") {
		quoted := pgx.Identifier{table}.Sanitize()
		if _, err := tx.Exec(ctx, "LOCK TABLE "+quoted+" IN EXCLUSIVE MODE"); err != nil {
			return nil, err
		}
		if found, err := tx.Exec(ctx, "SELECT FROM "+quoted+" LIMIT 1"); err != nil {
			return nil, err
		} else if found.RowsAffected() > 0 {
			return nil, fmt.Errorf("the database already has data, in its table %s: copy into an empty one", table)
		}
	}
	return tables, nil
}

func copyTable(ctx context.Context, from *sql.DB, tx pgx.Tx, table string) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	name := pgx.Identifier{table}
	rows, err := from.QueryContext(ctx, "SELECT * FROM "+name.Sanitize())
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	columns, values := make([]string, len(types)), make([]any, len(types))
	for i, column := range types {
		// SQLite returns a boolean as an integer.
		if columns[i], values[i] = column.Name(), new(any); column.DatabaseTypeName() == "BOOLEAN" {
			values[i] = new(sql.NullBool)
		}
	}
	count, err := tx.CopyFrom(ctx, name, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(values...)
		row := slices.Clone(values)
		for i, value := range row {
			if plain, ok := value.(*any); ok {
				row[i] = *plain
			}
		}
		return row, err
	}))
	if err != nil {
		return 0, err
	}
	return count, advanceIdentities(ctx, tx, name.Sanitize())
}

// advanceIdentities makes new rows' ids follow the copied ones.
func advanceIdentities(ctx context.Context, tx pgx.Tx, table string) error {
	rows, _ := tx.Query(ctx, "SELECT attname::text FROM pg_attribute WHERE attrelid = $1::text::regclass AND attidentity <> ''", table)
	columns, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, column := range columns {
		if err == nil {
			_, err = tx.Exec(ctx, "SELECT setval(pg_get_serial_sequence($1, $2), greatest(max("+pgx.Identifier{column}.Sanitize()+"), 0) + 1, false) FROM "+table, table, column)
		}
	}
	return err
}

// Each agent gets a vacant lease and one sum.
const copyAgentSQL = `
WITH leased AS (
	INSERT INTO journal_leases (agent, node, term, version, epoch, epoch_version, seq_floor, origin)
	VALUES ($1, '', 1, 1, $2, 0, $3, ` + currentOrigin + `)
)
INSERT INTO journal_log (agent, version, part, changes)
SELECT $1, 1, part, changes FROM unnest($4::bytea[]) WITH ORDINALITY AS parts (changes, part)`

func copyJournal(ctx context.Context, contents journal.Contents, tx pgx.Tx, copied *Copied) error {
	exec := func(statement string, args ...any) error {
		ctx, cancel := context.WithTimeout(ctx, copyTimeout)
		defer cancel()
		_, err := tx.Exec(ctx, statement, args...)
		return err
	}
	byAgent := map[agents.ID]map[journal.Key]*journal.Stream{}
	for key, stream := range contents.Streams {
		if byAgent[key.Agent] == nil {
			byAgent[key.Agent] = map[journal.Key]*journal.Stream{}
		}
		byAgent[key.Agent][key] = stream
		if copied.Events += len(stream.Events); key.Conversation != "" {
			copied.Conversations++
		}
	}
	for agent, streams := range byAgent {
		parts, _ := sumParts(streams)
		if err := exec(copyAgentSQL, []byte(agent), contents.Epoch, contents.SeqFloor, parts); err != nil {
			return fmt.Errorf("the journal of %q: %w", agent, err)
		}
	}
	return exec("UPDATE journal_head SET seq_floor = $1, origin = "+currentOrigin, contents.SeqFloor)
}
