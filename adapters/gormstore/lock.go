package gormstore

import (
	"os"
	"time"
)

const lockSuffix = ".lock"

// WASI has no file locks, so a gateway there keeps writing to its lock file. A native one leaves it empty.
const (
	pulsePeriod = 400 * time.Millisecond
	pulseLost   = 5 * pulsePeriod
)

// hasPulse reports whether a WASI gateway holds a lock file. Just after one was killed, that takes up to pulseLost.
func hasPulse(path string) bool {
	first, err := os.Stat(path)
	if err != nil || first.Size() == 0 {
		return false
	}
	for wait := min(pulseLost-time.Since(first.ModTime()), pulseLost); wait > 0; wait -= pulsePeriod / 4 {
		time.Sleep(pulsePeriod / 4)
		if now, err := os.Stat(path); err == nil && !now.ModTime().Equal(first.ModTime()) {
			return true
		}
	}
	return false
}
