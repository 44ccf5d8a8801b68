// Package terminal owns an agent's terminal sessions, which outlive every
// link. Output goes into each session's scrollback, and the link takes it from
// there, so a shell never waits for the network. A Service is safe for
// concurrent use, with one link at a time following it.
package terminal

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/app/internal/agent/feed"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/files"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/ports"
)

// Each holds a process and up to a megabyte of scrollback.
const maxSessions = 32

// Service runs the sessions.
type Service struct {
	gates     agents.Gates
	shells    ports.Shells
	workspace ports.Workspace
	feed      *feed.Feed
	output    chan struct{} // wakes the follower
	workers   sync.WaitGroup

	creating sync.Mutex // makes the count of sessions and the start of one a single step

	mu       sync.Mutex // guards the fields below, and those of every session
	sessions []*session // oldest first
	stopped  bool
}

// New returns a Service without sessions.
func New(gates agents.Gates, programs ports.Shells, workspace ports.Workspace, news *feed.Feed) *Service {
	return &Service{gates: gates, shells: programs, workspace: workspace, feed: news, output: make(chan struct{}, 1)}
}

// Allowed returns the refusal that every request gets if the gate is shut.
func (s *Service) Allowed() error { return s.gates.Require(agents.GateTerminal) }

// Options returns the shells on offer, the default first.
func (s *Service) Options() ([]shells.Option, error) {
	if err := s.Allowed(); err != nil {
		return nil, err
	}
	return s.shells.Options(), nil
}

// List returns a project's sessions, or all if it is empty, by project and age.
func (s *Service) List(project string) ([]shells.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list(files.ProjectKey(project)), s.Allowed()
}

func (s *Service) list(project string) (listed []shells.Session) {
	for _, each := range s.sessions {
		if project == "" || each.Project == project {
			listed = append(listed, each.Session)
		}
	}
	slices.SortStableFunc(listed, func(a, b shells.Session) int { return cmp.Compare(a.Project, b.Project) })
	return listed
}

// Create starts a shell.
func (s *Service) Create(spec shells.Spec) (shells.Session, error) {
	info, option, err := s.plan(spec)
	if err != nil {
		return info, err
	}
	s.creating.Lock()
	defer s.creating.Unlock()
	s.mu.Lock()
	full := len(s.sessions) >= maxSessions || s.stopped
	s.mu.Unlock()
	if full {
		return info, refusal.New(refusal.Busy, "The agent has its %d terminals open, or is stopping. Close one first.", maxSessions)
	}
	shell, err := s.shells.Start(option, info.Workdir, info.Size)
	if err != nil {
		return info, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	info.PID, info.CreatedAt, info.Title = shell.PID(), time.Now(), cmp.Or(info.Title, shells.NextTitle(s.list(info.Project)))
	created := &session{Session: info, shell: shell, typed: make(chan struct{}, 1)}
	s.sessions = append(s.sessions, created)
	s.announce(shells.Created, created)
	s.workers.Go(func() { s.run(created) })
	return created.Session, nil
}

func (s *Service) plan(spec shells.Spec) (info shells.Session, option shells.Option, err error) {
	options, err := s.Options()
	if err != nil {
		return info, option, err
	}
	at := slices.IndexFunc(options, func(o shells.Option) bool { return o.ID == spec.Shell || spec.Shell == "" || spec.Shell == "default" })
	if at < 0 {
		return info, option, refusal.New(refusal.Invalid, "The agent has no shell called %.40q.", spec.Shell)
	}
	info = shells.Session{ID: uuid.NewString(), Project: files.ProjectKey(spec.Project), Shell: options[at].Label, Size: spec.Size.Clamped()}
	if info.Project == "" {
		return info, option, refusal.New(refusal.Invalid, "project_path_key is required")
	}
	project, projectErr := s.workspace.Workdir(info.Project)
	info.Workdir, err = s.workspace.Workdir(cmp.Or(spec.Workdir, info.Project))
	if err = cmp.Or(projectErr, err); err != nil {
		return info, option, err
	}
	if relative, err := filepath.Rel(project, info.Workdir); err != nil || !filepath.IsLocal(relative) {
		return info, option, refusal.New(refusal.Invalid, "A terminal must start inside its project.")
	}
	if spec.Title != "" {
		info.Title, err = shells.ParseTitle(spec.Title)
	}
	return info, options[at], err
}

// Rename sets a session's title.
func (s *Service) Rename(ref shells.Ref, title string) (renamed shells.Session, err error) {
	err = s.with(ref, func(found *session) error {
		if title, err = shells.ParseTitle(title); err == nil {
			found.Title = title
			renamed = s.announce(shells.Renamed, found)
		}
		return err
	})
	return renamed, err
}

// Close ends a session and forgets it.
func (s *Service) Close(ref shells.Ref) (closed shells.Session, err error) {
	err = s.with(ref, func(found *session) error {
		closed = s.close(func(each *session) bool { return each == found })[0]
		return nil
	})
	return closed, err
}

// CloseProject closes all of a project's sessions.
func (s *Service) CloseProject(project string) ([]shells.Session, error) {
	if err := s.Allowed(); err != nil {
		return nil, err
	}
	if project = files.ProjectKey(project); project == "" {
		return nil, refusal.New(refusal.Invalid, "project_path_key is required")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.close(func(each *session) bool { return each.Project == project }), nil
}

// Stop closes every session and waits for its shell.
func (s *Service) Stop() {
	s.creating.Lock()
	defer s.creating.Unlock()
	s.mu.Lock()
	s.stopped = true
	s.close(func(*session) bool { return true })
	s.mu.Unlock()
	s.workers.Wait()
}

func (s *Service) close(chosen func(*session) bool) (closed []shells.Session) {
	s.sessions = slices.DeleteFunc(s.sessions, func(each *session) bool {
		if !chosen(each) {
			return false
		}
		each.FinishedAt = cmp.Or(each.FinishedAt, time.Now())
		closed = append(closed, s.announce(shells.Closed, each))
		s.workers.Go(each.shell.Close)
		return true
	})
	return closed
}

// with runs f under the lock, on the session that a client may use by that name.
func (s *Service) with(ref shells.Ref, f func(*session) error) error {
	if err := s.Allowed(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.sessions, func(each *session) bool { return each.ID == ref.ID })
	if at < 0 {
		return refusal.New(refusal.NotFound, "terminal session not found: %.256s", ref.ID)
	}
	if err := s.sessions[at].Check(ref); err != nil {
		return err
	}
	return f(s.sessions[at])
}

func (s *Service) announce(kind shells.EventKind, changed *session) shells.Session {
	changed.UpdatedAt = time.Now()
	s.feed.Terminal(shells.Event{Kind: kind, Session: changed.Session})
	return changed.Session
}
