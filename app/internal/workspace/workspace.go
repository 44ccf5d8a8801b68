// Package workspace has agents watch the folders that viewers are looking at,
// and tells those viewers of changes. A Service is safe for concurrent use.
package workspace

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

const (
	maxPerViewer    = 128
	maxPerAgent     = 512
	maxWorkdirBytes = 4096 // PATH_MAX
)

var errWorkdirRequired = errors.New("workdir is required")

type folder struct {
	agent   agents.ID
	workdir string
}

// Agents is who does the watching.
type Agents interface {
	Online(agent agents.ID) bool
	// Watch gives an agent the whole set. It must not wait.
	Watch(agent agents.ID, workdirs []string)
}

// Service holds the subscriptions. They outlive an agent's link and end with the viewer's.
type Service struct {
	agents Agents

	mu    sync.Mutex
	index subscriptions.Index[ports.Outbox, folder]
}

// New returns a service that watches nothing.
func New(agents Agents) *Service { return &Service{agents: agents} }

// Subscribe makes a viewer hear of changes in a folder.
func (s *Service) Subscribe(from ports.Caller, workdir string) error {
	switch {
	case workdir == "":
		return errWorkdirRequired
	case len(workdir) > maxWorkdirBytes:
		return fmt.Errorf("workdir must not exceed %d bytes", maxWorkdirBytes)
	case !s.agents.Online(from.Agent):
		return agents.ErrOffline
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	f := folder{from.Agent, workdir}
	isNew := len(s.index.Viewers(f)) == 0
	switch {
	case s.index.Has(from.Viewer, f):
		return nil
	case len(s.index.Topics(from.Viewer)) >= maxPerViewer:
		return fmt.Errorf("a link can watch at most %d folders", maxPerViewer)
	case isNew && len(s.watched(from.Agent)) >= maxPerAgent:
		return fmt.Errorf("an agent can watch at most %d folders", maxPerAgent)
	}
	if s.index.Add(from.Viewer, f); isNew {
		s.declare(from.Agent)
	}
	return nil
}

// Unsubscribe ends one subscription, if it exists.
func (s *Service) Unsubscribe(from ports.Caller, workdir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.remove(from.Viewer, folder{from.Agent, workdir}) {
		s.declare(from.Agent)
	}
}

// Leave ends all of a viewer's subscriptions.
func (s *Service) Leave(viewer ports.Outbox) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := map[agents.ID]bool{}
	for f := range s.index.Topics(viewer) {
		if s.remove(viewer, f) {
			changed[f.agent] = true
		}
	}
	for agent := range changed {
		s.declare(agent)
	}
}

// remove reports whether viewer was the folder's last.
func (s *Service) remove(viewer ports.Outbox, f folder) bool {
	had := s.index.Has(viewer, f)
	s.index.Remove(viewer, f)
	return had && len(s.index.Viewers(f)) == 0
}

// AgentChanged is a presence.Observer.
func (s *Service) AgentChanged(agent agents.ID, change presence.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if change == presence.Connected && len(s.watched(agent)) > 0 {
		s.declare(agent)
	}
}

// Activity takes a workspace_activity.
func (s *Service) Activity(agent agents.ID, workdir string, payload []byte) {
	m := &ports.Message{Agent: agent, Body: ports.Notice{Kind: ports.NoticeWorkspace, Payload: payload}}
	s.mu.Lock()
	defer s.mu.Unlock()
	for viewer := range s.index.Viewers(folder{agent, workdir}) {
		_ = viewer.Send(m)
	}
}

func (s *Service) watched(agent agents.ID) (workdirs []string) {
	for _, f := range s.index.Followed() {
		if f.agent == agent {
			workdirs = append(workdirs, f.workdir)
		}
	}
	slices.Sort(workdirs)
	return workdirs
}

func (s *Service) declare(agent agents.ID) { s.agents.Watch(agent, s.watched(agent)) }
