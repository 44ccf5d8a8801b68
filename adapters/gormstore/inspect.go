package gormstore

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"gorm.io/gorm"

	"github.com/patchbay/patchbay/ports"
)

// reading opens any SQLite file without locking out, migrating or changing what may be running on it.
func reading(ctx context.Context, path string, read func(*gorm.DB) error) error {
	db, err := connectSQLite(path, url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(5000)"}})
	if err != nil {
		return err
	}
	return errors.Join(read(db.WithContext(ctx)), closeSQLite(db))
}

// Snapshot copies a database, as of one commit, into a new file.
func Snapshot(ctx context.Context, path, to string) error {
	return reading(ctx, path, func(db *gorm.DB) error { return db.Exec("VACUUM INTO ?", to).Error })
}

// Verify reads all of a database, and returns the first damage that it finds.
func Verify(ctx context.Context, path string) error {
	return reading(ctx, path, func(db *gorm.DB) error {
		var verdict string
		if err := db.Raw("PRAGMA quick_check(1)").Scan(&verdict).Error; err != nil || verdict == "ok" {
			return err
		}
		return fmt.Errorf("it is damaged: %s", strings.Join(strings.Fields(verdict), " "))
	})
}

// HeldByWASI reports whether a WASI gateway is running on a journal. Such a
// gateway cannot share its files, so Snapshot and Verify could see half a commit.
func HeldByWASI(journalPath string) bool { return hasPulse(journalPath + lockSuffix) }

// PeekAgent lets read see the settings in an agent's file, also while the agent runs. Any write fails.
func PeekAgent(ctx context.Context, path string, read func(ports.SettingsStore) error) error {
	return reading(ctx, path, func(db *gorm.DB) error { return read(&AgentStore{db: db}) })
}
