//go:build unix

package gormstore

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	neturl "net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/patchbay/patchbay/adapters/gormstore/pgtest"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
)

var noLog = slog.New(slog.DiscardHandler)

func postgresAt(t testing.TB, url string) *Postgres {
	t.Helper()
	p, err := OpenPostgres(t.Context(), url, noLog)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func runSQL(t *testing.T, p *Postgres, statements string) {
	t.Helper()
	_, err := p.leases.Exec(t.Context(), statements)
	check(t, err)
}

func countOf(t *testing.T, p *Postgres, query string) (n int) {
	t.Helper()
	check(t, p.leases.QueryRow(t.Context(), query).Scan(&n))
	return n
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %+v\nwant %+v", got, want)
	}
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want %q and no password", err, text)
	}
}

func untilItWorks(t *testing.T, try func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Sleep(10 * time.Millisecond); time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestPostgresCredentialsContract(t *testing.T) {
	t.Parallel()
	porttest.CredentialStore(t, postgresAt(t, pgtest.URL(t)).Credentials())
}

func TestPostgresLeasesContract(t *testing.T) {
	t.Parallel()
	porttest.Leases(t, func(t *testing.T) ports.Leases { return postgresAt(t, pgtest.URL(t)).Leases() })
}

func TestPostgresIsMigratedOnceByNodesThatStartTogether(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	var (
		nodes sync.WaitGroup
		lines strings.Builder
		log   = slog.New(slog.NewTextHandler(&lines, nil))
	)
	for range 6 {
		nodes.Go(func() {
			if p, err := OpenPostgres(t.Context(), url, log); err != nil || p.Close() != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	wantEqual(t, strings.Count(lines.String(), "migrating"), len(postgresSchemas()))
}

func TestPostgresTakesALaterMigrationAndThenRefusesThisRelease(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p := postgresAt(t, url)
	check(t, p.Credentials().Register(t.Context(), "a", time.Now()))
	_, err := p.Credentials().Find(t.Context(), "a")
	check(t, err)
	later := postgresSchemas()
	later[0].migrations = append(later[0].migrations, inPostgresTypes(`
		ALTER TABLE agents ADD COLUMN note TEXT NOT NULL DEFAULT 'TEXT'; -- the agent's TEXT
		CREATE TABLE later (id INTEGER  PRIMARY KEY AUTOINCREMENT, key BLOB, share REAL, at INTEGER);
		CREATE TABLE pairs (name TEXT PRIMARY KEY) WITHOUT ROWID;
		INSERT INTO later (at) VALUES (1099511627776);`))
	check(t, p.migrate(t.Context(), later))
	wantEqual(t, countOf(t, p, "SELECT count(*) FROM agents, later WHERE note = 'TEXT' AND id = 1"), 1)
	_, err = p.Credentials().Find(t.Context(), "a") // a node that is running carries on
	check(t, err)

	runSQL(t, p, "UPDATE patchbay_formats SET format = CASE name WHEN 'journal' THEN 99 ELSE format - 1 END")
	_, err = OpenPostgres(t.Context(), url, noLog)
	wantRefusal(t, err, "upgrade Patchbay")
	wantEqual(t, countOf(t, p, "SELECT max(format) FROM patchbay_formats"), 99)
}

func TestPostgresAddressesAsUsersTypeThem(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	postgresAt(t, "\ufeff"+strings.NewReplacer("postgres://", "PostgreSQL://", "?", "/?").Replace(url)+"\r\n")
	for _, c := range [][3]string{
		{pgtest.Password, "wrong-s3cret", "password authentication failed"},
		{pgtest.Password, "1/s3cret", "percent-encoded"},
		{pgtest.Password, "1?s3cret", "percent-encoded"},
		{pgtest.Password, "s3cret%zz", "percent-encoded"},
		{"/test_", "/absent_", "does not exist"},
		{"disable", "sometimes", "valid options"},
		{"postgres://", "mysql://", "must look like postgres://"},
	} {
		_, err := OpenPostgres(t.Context(), strings.Replace(url, c[0], c[1], 1), noLog)
		wantRefusal(t, err, c[2])
	}
}

func TestPostgresLeavesAnotherProgramsTableAlone(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "CREATE TABLE agents (agent_id TEXT PRIMARY KEY, created_at BIGINT)")
	check(t, err)
	_, err = OpenPostgres(t.Context(), url, noLog)
	wantRefusal(t, err, `"agents" already exists`)
}

func TestPostgresCredentialsHoldAcrossNodes(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), pgtest.URL(t)
	nodes := []*Postgres{postgresAt(t, url), postgresAt(t, url), postgresAt(t, url)}
	onAll := func(do func(store *Credentials, id agents.ID) error) {
		var all sync.WaitGroup
		for i, node := range nodes {
			all.Go(func() {
				if err := do(node.Credentials(), agents.ID(strconv.Itoa(i))); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	}
	onAll(func(store *Credentials, id agents.ID) error {
		return errors.Join(store.Register(ctx, "0", time.Now()), store.SetToken(ctx, id, "token", nil, time.Now()))
	})
	runSQL(t, nodes[0], "INSERT INTO sessions (agent_id, name, conversation_id, pending_key, spawned_by, verbosity) SELECT '0', 'old' || i, '', '', '', '' FROM generate_series(2, "+strconv.Itoa(sessions.MaxPerAgent)+") i")
	for round := range 20 {
		var winners, saved atomic.Int64
		onAll(func(store *Credentials, id agents.ID) error {
			owner, err := store.Claim(ctx, credentials.Hash(strconv.Itoa(round)), id)
			if owner == id {
				winners.Add(1)
			}
			return err
		})
		onAll(func(store *Credentials, id agents.ID) error {
			err := store.SaveSession(ctx, sessions.Session{Key: sessions.KeyOf("0", "new"+string(id))})
			if errors.Is(err, sessions.ErrTooMany) {
				return nil
			}
			saved.Add(1)
			return err
		})
		wantEqual(t, [2]int64{winners.Load(), saved.Load()}, [2]int64{1, 1})
		runSQL(t, nodes[0], "DELETE FROM sessions WHERE name LIKE 'new%'")
	}
}

func TestPostgresFindsNothingByTextThatItCannotStore(t *testing.T) {
	t.Parallel()
	store := postgresAt(t, pgtest.URL(t)).Credentials()
	for _, odd := range []agents.ID{"a\x00", "a\xff"} {
		_, err := store.Find(t.Context(), odd)
		wantEqual(t, err, credentials.ErrUnknownAgent)
		wantEqual(t, store.Delete(t.Context(), odd), credentials.ErrUnknownAgent)
		_, err = store.SessionOf(t.Context(), "a", string(odd))
		wantEqual(t, err, sessions.ErrUnknown)
		wantEqual(t, store.Register(t.Context(), odd, time.Now()), errUnstorableText)
	}
}

func TestPostgresEndsTheTransactionOfAPausedNode(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	paused, other := postgresAt(t, url), postgresAt(t, url).Credentials()
	check(t, other.Register(t.Context(), "a", time.Now()))
	tx, err := paused.credentialPool.Begin()
	check(t, err)
	defer func() { _ = tx.Rollback() }()
	_, err = tx.Exec("UPDATE agents SET name = 'half done'")
	check(t, err)
	untilItWorks(t, func() error { return other.Delete(t.Context(), "a") })
}

func TestPostgresRenewsAndSignsInWhileCommitsAndLoadsAreStuck(t *testing.T) {
	t.Parallel()
	p := postgresAt(t, pgtest.URL(t))
	for _, pool := range slices.Concat(slices.Repeat([]*pgxpool.Pool{p.commits}, commitConns), slices.Repeat([]*pgxpool.Pool{p.loads}, loadConns)) {
		held, err := pool.Acquire(t.Context())
		check(t, err)
		defer held.Release()
	}
	_, err := p.Leases().Renew(t.Context(), "node", time.Minute)
	check(t, errors.Join(err, p.Credentials().Register(t.Context(), "a", time.Now())))
}

// stallingProxy returns another URL for the same database, which passes nothing on while stall is locked.
func stallingProxy(t *testing.T, url string, stall *sync.RWMutex) string {
	address, _ := neturl.Parse(url)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	forward := func(to io.WriteCloser, from io.Reader) {
		defer to.Close()
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			stall.RLock()
			_, _ = to.Write(buffer[:n])
			if stall.RUnlock(); err != nil {
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", address.Host); err == nil {
				go forward(server, client)
				go forward(client, server)
			}
		}
	}()
	return strings.Replace(url, address.Host, listener.Addr().String(), 1)
}

func TestPostgresThatHangsGivesErrorsAndThenRecovers(t *testing.T) {
	t.Parallel()
	var stall sync.RWMutex
	ctx, url := t.Context(), stallingProxy(t, pgtest.URL(t), &stall)
	p := postgresAt(t, url)
	writer, reader := leased(t, p, "a"), leased(t, p, "b")
	check(t, p.Credentials().Register(ctx, "a", time.Now()))
	calls := map[string]func() error{
		"open": func() error {
			another, err := OpenPostgres(ctx, url, noLog)
			if err == nil {
				err = another.Close()
			}
			return err
		},
		"query":       func() error { _, err := p.Credentials().List(ctx); return err },
		"statement":   func() error { return p.Credentials().Rename(ctx, "a", "name") },
		"transaction": func() error { return p.Credentials().SaveSession(ctx, sessions.Session{Key: sessions.KeyOf("a", "s")}) },
		"renew":       func() error { _, err := p.Leases().Renew(ctx, "node", time.Minute); return err },
		"leave":       func() error { return p.Leases().Leave(ctx, "other") },
		"find":        func() error { _, err := p.Leases().Find(ctx, "a"); return err },
		"take":        func() error { _, _, err := p.Leases().Take(ctx, "c", "node"); return err },
		"commit":      func() error { return writer.Commit(ctx, nil) },
		"load":        func() error { _, err := reader.Load(ctx); return err },
	}
	for _, call := range calls {
		check(t, call())
	}
	stall.Lock()
	var all sync.WaitGroup
	for name, call := range calls {
		all.Go(func() {
			if err := call(); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: got %v, want a timeout", name, err)
			}
		})
	}
	all.Wait()
	stall.Unlock()
	for _, call := range calls {
		untilItWorks(t, func() error {
			_, _ = writer.Load(ctx) // the commit that timed out may have been stored
			return call()
		})
	}
}
