// Package leftovers lists, reads and stops the commands that engines have left
// running. None outlives the agent. A Service is safe for concurrent use.
package leftovers

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/ports"
)

const (
	// Each may hold its log in memory.
	maxListed = 64
	// Not all of them are the agent's children, so nothing tells it when they end.
	pollPeriod = time.Second
)

var errNotFound = refusal.New(refusal.NotFound, "That process is no longer listed.")

// Service holds the table.
type Service struct {
	feed *feed.Feed
	log  *slog.Logger

	mu       sync.Mutex
	entries  []*entry // oldest first
	revision uint64
}

type entry struct {
	process ports.Process
	shown   processes.Process // guarded by Service.mu
}

// New announces an empty table.
func New(news *feed.Feed, log *slog.Logger) *Service {
	// Gateways drop a table whose revision is lower, so it must rise across restarts.
	s := &Service{feed: news, log: log, revision: uint64(time.Now().UnixMilli())}
	s.announce()
	return s
}

// Run notices the commands that end, until ctx does. Then it stops the rest.
func (s *Service) Run(ctx context.Context) {
	poll := time.NewTicker(pollPeriod)
	defer poll.Stop()
	for ctx.Err() == nil {
		select {
		case <-poll.C:
			for _, e := range s.running() {
				if !e.process.Describe().Running() {
					s.stop(e)
				}
			}
		case <-ctx.Done():
		}
	}
	var stopping sync.WaitGroup
	for _, e := range s.running() {
		stopping.Go(func() { s.stop(e) })
	}
	stopping.Wait()
}

func (s *Service) running() []*entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool { return !e.shown.Running() })
}

// Adopt takes over what an engine has left.
func (s *Service) Adopt(left []ports.Process) {
	for _, process := range left {
		e := &entry{process, process.Describe()}
		// Run stops it even if it has just ended, which frees what it holds.
		e.shown.ID, e.shown.FinishedAt, e.shown.ExitCode = "process-"+uuid.NewString(), time.Time{}, nil
		if !s.add(e) {
			s.log.Warn("an engine left more commands running than the agent keeps, so one was stopped", "limit", maxListed, "pid", e.shown.PID)
			process.Stop()
		}
	}
}

func (s *Service) add(e *entry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == maxListed {
		oldest := slices.IndexFunc(s.entries, func(other *entry) bool { return !other.shown.Running() })
		if oldest < 0 {
			return false
		}
		s.entries = slices.Delete(s.entries, oldest, oldest+1)
	}
	s.entries = append(s.entries, e)
	s.announce()
	return true
}

// Table returns all the commands.
func (s *Service) Table() processes.Table {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.table()
}

// Stop ends a command and what it started, and reports whether it was running.
func (s *Service) Stop(id string) (bool, error) {
	e, shown, err := s.find(id)
	if err != nil || !shown.Running() {
		return false, err
	}
	s.stop(e)
	return true, nil
}

func (s *Service) stop(e *entry) {
	e.process.Stop()
	code := e.process.Describe().ExitCode
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.shown.Running() {
		e.shown.FinishedAt, e.shown.ExitCode = time.Now(), code
		s.announce()
	}
}

// Log returns the end of a command's output, and the file that holds it, if any.
func (s *Service) Log(id string, maxBytes int) (log processes.Log, path string, err error) {
	e, shown, err := s.find(id)
	if err == nil {
		log, err = e.process.Log(processes.LogBytes(maxBytes))
	}
	return log, shown.LogPath, err
}

// Clear forgets a finished command, or all of them if id is empty.
func (s *Service) Clear(id string) error {
	if _, shown, err := s.find(id); id != "" && err != nil {
		return err
	} else if id != "" && shown.Running() {
		return refusal.New(refusal.Conflict, "That process is still running. Stop it first.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = slices.DeleteFunc(s.entries, func(e *entry) bool { return !e.shown.Running() && (id == "" || e.shown.ID == id) })
	s.announce()
	return nil
}

func (s *Service) find(id string) (*entry, processes.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if e.shown.ID == id {
			return e, e.shown, nil
		}
	}
	return nil, processes.Process{}, errNotFound
}

func (s *Service) table() processes.Table {
	table := processes.Table{Revision: s.revision}
	for _, e := range s.entries {
		table.Processes = append(table.Processes, e.shown)
	}
	return table
}

func (s *Service) announce() {
	s.revision++
	s.feed.Processes(s.table())
}
