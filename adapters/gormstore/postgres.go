//go:build !wasip1

package gormstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/patchbay/patchbay/ports"
)

// statementTimeout includes the wait for a connection.
const statementTimeout = 5 * time.Second

// Each kind of work has connections of its own, so that none starves another: 18 in all.
const (
	credentialConns = 4
	renewalConns    = 1
	leaseConns      = 2
	commitConns     = 8
	loadConns       = 3 // compactions take at most one
)

// A paused node loses its transaction's locks before another's statement times out on them.
// The server's own defaults must not weaken what the statements count on.
const sessionSettings = `
SET idle_in_transaction_session_timeout = '3s';
SET default_transaction_isolation = 'read committed';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// Postgres is the store that the nodes of a cluster share.
type Postgres struct {
	log                              *slog.Logger
	credentials                      *Credentials
	credentialPool                   *sql.DB
	renewals, leases, commits, loads *pgxpool.Pool

	compacting chan struct{} // holds a token while a compaction runs
	life       context.Context
	end        context.CancelFunc
	sweeping   sync.WaitGroup
}

// OpenPostgres connects and brings the schema up to date. It fails if the server
// is away; once open, the store reconnects by itself.
func OpenPostgres(ctx context.Context, url string, log *slog.Logger) (*Postgres, error) {
	config, err := parsePostgresURL(url)
	if err != nil {
		return nil, err
	}
	p := &Postgres{log: log, compacting: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancel(context.Background())
	if err = p.openPools(config); err == nil {
		err = p.migrate(ctx, postgresSchemas())
	}
	if err != nil {
		return nil, fmt.Errorf("open PostgreSQL at %s: %w", config.ConnConfig.Host, errors.Join(err, p.Close()))
	}
	p.sweeping.Go(p.sweepUntilClosed)
	return p, nil
}

// The parser's own errors quote the URL, and can fail to hide its password.
var errBadPostgresURL = errors.New("the database address must look like postgres://user:password@host[:port]/database[?sslmode=…], " +
	"with any of @ / ? # % in the password percent-encoded, and with valid options whose files can be read")

func parsePostgresURL(text string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(strings.Trim(text, "\ufeff \t\r\n"), "://")
	scheme = strings.ToLower(scheme)
	// An @ after the host means that part of a password would be taken for a name, and shown.
	hostEnd := strings.IndexAny(rest+"/", "/?#")
	if scheme != "postgres" && scheme != "postgresql" || rest == "" || strings.Contains(rest[hostEnd:], "@") {
		return nil, errBadPostgresURL
	}
	place, options, _ := strings.Cut(rest, "?")
	config, err := pgxpool.ParseConfig(scheme + "://" + strings.TrimSuffix(place, "/") + "?" + options)
	if err != nil {
		return nil, errBadPostgresURL
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = statementTimeout
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "patchbay"
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, statementTimeout)
		defer cancel()
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	return config, nil
}

func (p *Postgres) openPools(config *pgxpool.Config) (err error) {
	for pool, size := range map[**pgxpool.Pool]int32{&p.renewals: renewalConns, &p.leases: leaseConns, &p.commits: commitConns, &p.loads: loadConns} {
		sized := config.Copy()
		sized.MaxConns, sized.MinConns, sized.MinIdleConns = size, 0, 0
		if *pool, err = pgxpool.NewWithConfig(p.life, sized); err != nil {
			return err
		}
	}
	// GORM selects *, and a prepared statement would fail once a newer node has added a column.
	unprepared := config.ConnConfig.Copy()
	unprepared.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	p.credentialPool = stdlib.OpenDB(*unprepared, stdlib.OptionAfterConnect(config.AfterConnect))
	p.credentialPool.SetMaxOpenConns(credentialConns)
	p.credentialPool.SetMaxIdleConns(credentialConns)
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: &guardedPool{guarded{p.credentialPool}, p.credentialPool}}),
		&gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, DisableAutomaticPing: true})
	p.credentials = &Credentials{db}
	return err
}

// Credentials returns the credential store, which Close closes.
func (p *Postgres) Credentials() *Credentials { return p.credentials }

// Leases returns the leases and their journals.
func (p *Postgres) Leases() ports.Leases { return postgresLeases{p} }

// Close ends the connections. It waits only a moment for a server that hangs.
func (p *Postgres) Close() error {
	p.end()
	p.sweeping.Wait()
	var closing sync.WaitGroup
	for _, pool := range []*pgxpool.Pool{p.renewals, p.leases, p.commits, p.loads} {
		if pool != nil {
			closing.Go(pool.Close)
		}
	}
	closed := make(chan error, 1)
	go func() {
		var err error
		if p.credentialPool != nil {
			err = p.credentialPool.Close()
		}
		closing.Wait()
		closed <- err
	}()
	select {
	case err := <-closed:
		return err
	case <-time.After(time.Second):
		return nil // the driver drops what is left, by its own deadline
	}
}

// timeToSend is the deadline of a statement that carries size bytes.
func timeToSend(size int) time.Duration {
	const slowestBytesPerSecond = 4 << 20
	return statementTimeout + time.Duration(size/slowestBytesPerSecond)*time.Second
}
