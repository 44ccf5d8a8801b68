// Package watch follows the folders that viewers are looking at, and gathers
// their changes into notices. A Service is safe for concurrent use.
package watch

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/ports"
)

// Linux gives a user 128 inotify instances, and each folder takes one.
const maxFolders = 32

// Service holds the set of watched folders.
type Service struct {
	watcher   ports.Watcher
	workspace ports.Workspace
	feed      *feed.Feed
	log       *slog.Logger
	revision  atomic.Uint64
	workers   sync.WaitGroup

	mu      sync.Mutex
	watched map[string]context.CancelFunc // by the name that viewers use
}

// New returns a Service that watches nothing.
func New(watcher ports.Watcher, workspace ports.Workspace, news *feed.Feed, log *slog.Logger) *Service {
	return &Service{watcher: watcher, workspace: workspace, feed: news, log: log, watched: map[string]context.CancelFunc{}}
}

// Set replaces the watched folders. It does not wait for the disk.
func (s *Service) Set(workdirs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for workdir, stop := range s.watched {
		if !slices.Contains(workdirs, workdir) {
			stop()
			delete(s.watched, workdir)
		}
	}
	for _, workdir := range workdirs {
		if s.watched[workdir] != nil {
			continue
		}
		if len(s.watched) == maxFolders {
			s.log.Warn("viewers ask for more folders than the agent watches", "limit", maxFolders)
			return
		}
		ctx, stop := context.WithCancel(context.Background())
		s.watched[workdir] = stop
		s.workers.Go(func() { s.follow(ctx, workdir) })
	}
}

// Stop ends every watch and waits for it. Call it when no link is left to call Set.
func (s *Service) Stop() {
	s.Set(nil)
	s.workers.Wait()
}

func (s *Service) follow(ctx context.Context, workdir string) {
	folder, err := s.workspace.Workdir(workdir)
	if err != nil {
		return // the viewer's own requests for this folder say why
	}
	changes := make(chan files.Change)
	s.workers.Go(func() {
		defer close(changes)
		if err := s.watcher.Watch(ctx, folder, func(change files.Change) { changes <- change }); err != nil {
			s.log.Warn("cannot watch a folder", "error", err)
		}
	})
	// The time counts from the first change, so that a steady stream is still reported.
	var gathered files.Change
	var due <-chan time.Time
	for {
		select {
		case change, open := <-changes:
			if !open {
				return
			}
			if gathered = gathered.Merge(change); due == nil {
				due = time.After(files.GatherFor)
			}
		case <-due:
			s.feed.Activity(files.Activity{Workdir: workdir, Revision: s.revision.Add(1), Change: gathered})
			gathered, due = files.Change{}, nil
		}
	}
}
