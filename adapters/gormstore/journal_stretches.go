package gormstore

import (
	"time"

	"github.com/patchbay/patchbay/domain/journal"
)

// The log is folded a stretch at a time, so that no commit waits long, and as late as
// it can be, since events that have been evicted by then need not be written again.
const (
	stretchBytes   = 512 << 10
	foldAfterBytes = 16 << 20
	foldAfterTime  = 30 * time.Second
	// quietAfter is the pause between commits at which all that is due is folded at once: the next may be far off.
	quietAfter = time.Second
)

// stretch is consecutive rows of the log.
type stretch struct {
	lastCommit int64
	bytes      int
	began      time.Time
	evicted    map[journal.Key]int64
}

// stretches is the whole log, oldest first.
type stretches struct {
	all        []stretch
	bytes      int
	lastCommit time.Time
}

// add notes a row, and returns the last commit that is now due to be folded, or 0.
func (s *stretches) add(commit int64, bytes int, changes []journal.Change, now time.Time) (due int64) {
	if len(s.all) == 0 || s.all[len(s.all)-1].bytes >= stretchBytes {
		s.all = append(s.all, stretch{began: now, evicted: map[journal.Key]int64{}})
	}
	newest := &s.all[len(s.all)-1]
	newest.lastCommit, newest.bytes, s.bytes = commit, newest.bytes+bytes, s.bytes+bytes
	for i := range changes {
		c := &changes[i]
		if c.Erase {
			for _, each := range s.all {
				delete(each.evicted, c.Key)
			}
		}
		if c.EvictedThrough > 0 {
			newest.evicted[c.Key] = max(newest.evicted[c.Key], c.EvictedThrough)
		}
	}

	quiet := now.Sub(s.lastCommit) >= quietAfter
	s.lastCommit = now
	if now.Sub(s.all[0].began) >= foldAfterTime {
		if due = s.all[0].lastCommit; quiet {
			return commit
		}
	}
	for i, left := 0, s.bytes; left > foldAfterBytes; i++ {
		due, left = s.all[i].lastCommit, left-s.all[i].bytes
	}
	return due
}

// evicted is the most that the log evicts of a stream.
func (s *stretches) evicted(key journal.Key) (through int64) {
	for _, each := range s.all {
		through = max(through, each.evicted[key])
	}
	return through
}

// drop forgets the stretches up to a commit.
func (s *stretches) drop(through int64) {
	for len(s.all) > 0 && s.all[0].lastCommit <= through {
		s.bytes -= s.all[0].bytes
		s.all[0], s.all = stretch{}, s.all[1:]
	}
}
