// Package gormstore keeps Patchbay's data in SQLite or, for a cluster, in
// PostgreSQL. Each store has a numbered list of migrations, and in SQLite a file
// of its own, readable only by its owner. Stores are safe for concurrent use.
package gormstore

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// durability is SQLite's synchronous setting.
type durability string

const (
	// neverSyncs survives a killed process, and keeps a slow disk off the path of a token. A power cut may damage the file.
	neverSyncs       durability = "OFF"
	survivesKill     durability = "NORMAL"
	survivesPowerCut durability = "FULL"
)

// openSQLite opens or creates the file at path and brings it up to date. A
// migration's version is its position, from 1, so the list may only grow.
func openSQLite(path string, level durability, migrations []string) (*gorm.DB, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	options := url.Values{
		"_pragma": {"busy_timeout(5000)", "synchronous(" + string(level) + ")", "foreign_keys(1)"},
		"_txlock": {"immediate"},
	}
	db, err := connectSQLite(path, options)
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1)
	if err := migrate(db, migrations); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return db, nil
}

func connectSQLite(path string, options url.Values) (*gorm.DB, error) {
	// A large statement would spill into the system's temporary folder, which a container and WASI lack.
	options.Add("_pragma", "temp_store(memory)")
	dialector, err := sqliteDialector("file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(), options)
	if err != nil {
		return nil, err
	}
	// GORM's own log would print statements with their values, secrets included.
	return gorm.Open(dialector, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
}

// createPrivate makes the file first, because SQLite gives its side files the same mode.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Chmod(0o600), file.Close())
}

func migrate(db *gorm.DB, migrations []string) error {
	var version int
	if err := db.Raw("PRAGMA user_version").Scan(&version).Error; err != nil {
		return err
	}
	if version > len(migrations) {
		return fmt.Errorf("it has format %d and this Patchbay reads up to %d: upgrade Patchbay", version, len(migrations))
	}
	// This writes to the file, so it waits until the format is known to be ours.
	if err := db.Exec("PRAGMA journal_mode = WAL").Error; err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		err := db.Transaction(func(tx *gorm.DB) error {
			if err := tx.Exec(migrations[version]).Error; err != nil {
				return err
			}
			return tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", version+1)).Error
		})
		if err != nil {
			return fmt.Errorf("migrate to format %d: %w", version+1, err)
		}
	}
	return nil
}

func closeSQLite(db *gorm.DB) error {
	pool, err := db.DB()
	if err != nil {
		return err
	}
	return pool.Close()
}

// rowsOr returns missing if a statement succeeded without touching a row.
func rowsOr(result *gorm.DB, missing error) error {
	if result.Error == nil && result.RowsAffected == 0 {
		return missing
	}
	return result.Error
}
