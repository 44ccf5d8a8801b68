//go:build !wasip1

package gormstore

import (
	"errors"
	"net/url"

	driver "github.com/glebarez/go-sqlite"
	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
)

func sqliteDialector(uri string, options url.Values) (gorm.Dialector, error) {
	return sqlite.Open(uri + "?" + options.Encode()), nil
}

func isCorrupt(err error) bool {
	const primaryCode, corrupt, notADatabase = 0xff, 11, 26
	e, ok := errors.AsType[*driver.Error](err)
	return ok && (e.Code()&primaryCode == corrupt || e.Code()&primaryCode == notADatabase)
}
