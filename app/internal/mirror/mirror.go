// Package mirror passes agents' pushes on to viewers, and keeps what a later
// viewer or a later decision needs: gates, terminal sessions, queues and
// processes. A Service is safe for concurrent use.
package mirror

import (
	"sync"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/terminals"
	"github.com/patchbay/patchbay/ports"
)

// Service mirrors every agent seen since the gateway started.
type Service struct {
	hub *delivery.Hub
	// accessChanged is fixed before the first link.
	accessChanged func(agents.ID)

	mu     sync.RWMutex
	agents map[agents.ID]*image
}

// image is what is known of one agent.
type image struct {
	gates           agents.Gates
	sessions        terminals.Sessions
	queues          queues
	processRevision uint64
}

// New returns a service that mirrors no agents.
func New(hub *delivery.Hub) *Service {
	return &Service{hub: hub, accessChanged: func(agents.ID) {}, agents: map[agents.ID]*image{}}
}

// OnAccessChange names who to call after an agent's gates or sessions change.
func (s *Service) OnAccessChange(f func(agents.ID)) { s.accessChanged = f }

// AgentChanged is a presence.Observer.
func (s *Service) AgentChanged(agent agents.ID, change presence.Change) {
	s.mu.Lock()
	if s.agents[agent] == nil {
		s.agents[agent] = new(image)
	}
	img := s.agents[agent]
	// Revisions start again with the agent's process, so they compare only within one link.
	img.sessions, img.processRevision = terminals.Sessions{}, 0
	img.queues.forgetRevisions()
	s.retainSessions(agent, img)
	if change == presence.Deleted {
		delete(s.agents, agent)
	}
	s.mu.Unlock()

	if change == presence.Disconnected {
		for _, m := range s.hub.Retained(delivery.SlotProcesses) {
			if m.Agent == agent {
				s.hub.Broadcast(m)
			}
		}
	}
	s.accessChanged(agent)
}

// Forget shuts the gates of an agent that has gone to another gateway, where they may change.
func (s *Service) Forget(agent agents.ID) {
	s.change(agent, func(img *image) { *img = image{} })
	s.accessChanged(agent)
}

// change edits an agent's image, if it has one.
func (s *Service) change(agent agents.ID, edit func(*image)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if img := s.agents[agent]; img != nil {
		edit(img)
	}
}

// Access returns an agent's open gates, and the gate of one of its terminal sessions or else unknown.
func (s *Service) Access(agent agents.ID, sessionID string, unknown agents.Gates) (open, session agents.Gates) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if img := s.agents[agent]; img != nil {
		return img.gates, img.sessions.Gate(sessionID, unknown)
	}
	return 0, unknown
}

func notice(agent agents.ID, kind ports.NoticeKind, payload []byte) *ports.Message {
	return &ports.Message{Agent: agent, Body: ports.Notice{Kind: kind, Payload: payload}}
}

// Settings takes a settings_sync.
func (s *Service) Settings(agent agents.ID, settingsJSON string) {
	gates, _ := s.Access(agent, "", 0)
	gates, public := gates.ReadSettings(settingsJSON)
	s.change(agent, func(img *image) {
		img.gates = gates
		s.retainSessions(agent, img)
	})
	s.accessChanged(agent)
	s.hub.Broadcast(&ports.Message{Agent: agent, Body: ports.Settings{JSON: public}})
}

// History takes a history_sync. Viewers learn from chat_activity which conversations are running.
func (s *Service) History(agent agents.ID, kind string, payload []byte) {
	if kind != "running" && kind != "idle" {
		s.hub.Broadcast(notice(agent, ports.NoticeHistory, payload))
	}
}

// Transfer takes an sftp_event.
func (s *Service) Transfer(agent agents.ID, payload []byte) {
	if open, _ := s.Access(agent, "", 0); open.Any(agents.GateSSH) {
		s.hub.Broadcast(notice(agent, ports.NoticeTransfer, payload))
	}
}

// Processes takes a managed_process_snapshot.
func (s *Service) Processes(agent agents.ID, revision uint64, payload []byte) {
	s.change(agent, func(img *image) {
		if revision >= img.processRevision {
			img.processRevision = revision
			s.hub.Announce(delivery.Slot{Agent: agent, Kind: delivery.SlotProcesses}, notice(agent, ports.NoticeProcesses, payload))
		}
	})
}

// Terminal takes a terminal_event.
func (s *Service) Terminal(agent agents.ID, event terminals.Event, payload []byte) {
	s.change(agent, func(img *image) {
		visible := img.sessions.Note(event, img.gates)
		if event.Kind != "output" {
			s.retainSessions(agent, img)
		}
		if visible {
			s.hub.Broadcast(notice(agent, ports.NoticeTerminal, payload))
		}
	})
	s.accessChanged(agent)
}

// TerminalReply takes the answer to a terminal request, and returns the sessions in it that must stay hidden.
func (s *Service) TerminalReply(agent agents.ID, action, project string, reply terminals.Reply) (hidden []string) {
	s.change(agent, func(img *image) {
		hidden = img.sessions.NoteReply(action, project, reply, img.gates)
		s.retainSessions(agent, img)
	})
	s.accessChanged(agent)
	return hidden
}

func (s *Service) retainSessions(agent agents.ID, img *image) {
	var snapshot ports.Snapshot
	for _, session := range img.sessions.Visible(img.gates) {
		snapshot = append(snapshot, &ports.Message{Agent: agent, Body: session})
	}
	s.hub.Retain(delivery.Slot{Agent: agent, Kind: delivery.SlotTerminals}, &ports.Message{Body: snapshot})
}
