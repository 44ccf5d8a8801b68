//go:build !wasip1

package gormstore

import (
	"errors"
	"net/url"

	driver "github.com/glebarez/go-sqlite"
	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
)

// maxReaders is how many connections may read one file at once.
const maxReaders = 4

func sqliteDialector(uri string, options url.Values) (gorm.Dialector, error) {
	return sqlite.Open(uri + "?" + options.Encode()), nil
}

// SQLite's primary result codes.
const sqliteRefused, sqliteCorrupt, sqliteNotADatabase = 1, 11, 26

func sqliteCode(err error) int {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func isCorrupt(err error) bool {
	return sqliteCode(err) == sqliteCorrupt || sqliteCode(err) == sqliteNotADatabase
}

func isRefused(err error) bool { return sqliteCode(err) == sqliteRefused }
