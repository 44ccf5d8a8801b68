//go:build !wasip1

package gormstore

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"
)

var errUnstorableText = errors.New("PostgreSQL cannot store text that holds a NUL or is not UTF-8")

// guarded sits beneath GORM, so that the code shared with SQLite needs to know of
// neither the deadline on every statement nor the text that PostgreSQL refuses.
type guarded struct{ gorm.ConnPool }

// withDeadline is left to expire, because rows and transactions outlive the call that made them.
func withDeadline(ctx context.Context) context.Context {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	context.AfterFunc(ctx, cancel)
	return ctx
}

// storable makes a search for text that cannot have been stored find nothing.
func storable(query string, args []any) ([]any, error) {
	for i, arg := range args {
		value := reflect.Indirect(reflect.ValueOf(arg))
		if value.Kind() != reflect.String || utf8.ValidString(value.String()) && !strings.Contains(value.String(), "\x00") {
			continue
		}
		if !strings.HasPrefix(query, "SELECT") && !strings.HasPrefix(query, "DELETE") {
			return nil, errUnstorableText
		}
		args = slices.Clone(args)
		args[i] = nil
	}
	return args, nil
}

func (g guarded) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	args, err := storable(query, args)
	if err != nil {
		return nil, err
	}
	return g.ConnPool.ExecContext(withDeadline(ctx), query, args...)
}

func (g guarded) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	args, err := storable(query, args)
	if err != nil {
		return nil, err
	}
	return g.ConnPool.QueryContext(withDeadline(ctx), query, args...)
}

func (g guarded) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return g.ConnPool.QueryRowContext(withDeadline(ctx), query, args...)
}

type guardedPool struct {
	guarded
	pool *sql.DB
}

func (g *guardedPool) GetDBConn() (*sql.DB, error) { return g.pool, nil }

func (g *guardedPool) BeginTx(ctx context.Context, options *sql.TxOptions) (gorm.ConnPool, error) {
	tx, err := g.pool.BeginTx(withDeadline(ctx), options)
	if err != nil {
		return nil, err
	}
	return &guardedTx{guarded{tx}, tx}, nil
}

type guardedTx struct {
	guarded
	gorm.TxCommitter
}
