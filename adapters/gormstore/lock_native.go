//go:build !wasip1

package gormstore

import (
	"io"

	"github.com/gofrs/flock"
)

func lockJournal(path string) (io.Closer, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	if hasPulse(path) {
		return nil, errJournalInUse
	}
	lock := flock.New(path)
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errJournalInUse
	}
	return lock, nil
}
