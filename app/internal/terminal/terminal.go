// Package terminal carries terminal bytes between an agent and the viewers
// attached to its sessions. When bytes cannot be carried, the viewer's link is
// closed, so that it attaches again and gets a snapshot. A Service is safe for
// concurrent use.
package terminal

import (
	"errors"
	"sync"

	"github.com/patchbay/patchbay/app/internal/mirror"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/terminals"
	"github.com/patchbay/patchbay/ports"
)

var errInputLost = errors.New("the agent is not taking terminal input; this frame was not delivered")

// Service holds a board for each agent that has a terminal link of either role.
type Service struct {
	mirror *mirror.Service

	mu     sync.RWMutex
	boards map[agents.ID]*board
}

type board struct {
	links int // guarded by Service.mu

	mu          sync.Mutex
	host        ports.Outbox // the agent's own link, or nil
	attachments terminals.Attachments[ports.Outbox]
}

// New returns a service without links.
func New(mirror *mirror.Service) *Service {
	return &Service{mirror: mirror, boards: map[agents.ID]*board{}}
}

func (s *Service) acquire(agent agents.ID) *board {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.boards[agent] == nil {
		s.boards[agent] = new(board)
	}
	s.boards[agent].links++
	return s.boards[agent]
}

func (s *Service) release(agent agents.ID, b *board) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.links--; b.links == 0 {
		delete(s.boards, agent)
	}
}

// JoinHost makes host the agent's terminal link. The caller passes each of
// its frames to receive, and calls leave when it has ended.
func (s *Service) JoinHost(agent agents.ID, host ports.Outbox) (receive func(ports.TerminalFrame), leave func()) {
	b := s.acquire(agent)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.host != nil {
		b.host.Close(ports.CloseReplaced)
	}
	b.setHost(host)

	receive = func(frame ports.TerminalFrame) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.host != host {
			return
		}
		m := &ports.Message{Body: frame}
		for viewer := range b.attachments.Recipients(frame.Header) {
			show(viewer, m)
		}
	}
	return receive, func() {
		defer s.release(agent, b)
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.host == host {
			b.setHost(nil)
		}
	}
}

// setHost closes the attached viewers if a link has ended, since output may have gone with it.
func (b *board) setHost(host ports.Outbox) {
	if b.host != nil {
		for viewer := range b.attachments.Attached() {
			viewer.Close(ports.CloseReattach)
		}
	}
	b.host = host
}

// JoinViewer is JoinHost for a browser that is bound to the agent.
func (s *Service) JoinViewer(agent agents.ID, viewer ports.Outbox) (receive func(ports.TerminalFrame), leave func()) {
	b := s.acquire(agent)
	receive = func(frame ports.TerminalFrame) {
		b.mu.Lock()
		defer b.mu.Unlock()
		err := b.attachments.FromViewer(viewer, frame.Header, s.allowed(agent, frame.SessionID))
		if err == nil {
			err = b.forward(frame)
		}
		if err != nil {
			refuse(viewer, frame.Header, err)
		}
		// Later keystrokes must not follow a hole.
		if errors.Is(err, errInputLost) {
			viewer.Close(ports.CloseReattach)
		}
	}
	return receive, func() {
		defer s.release(agent, b)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.attachments.Leave(viewer)
	}
}

func (s *Service) allowed(agent agents.ID, sessionID string) bool {
	open, needed := s.mirror.Access(agent, sessionID, agents.GateTerminal|agents.GateSSH)
	return open.Any(needed)
}

func (b *board) forward(frame ports.TerminalFrame) error {
	if b.host == nil {
		return terminals.ErrAgentOffline
	}
	switch err := b.host.Send(&ports.Message{Body: frame}); {
	case errors.Is(err, ports.ErrFull):
		return errInputLost
	case err != nil:
		return terminals.ErrAgentOffline
	}
	return nil
}

// ReviewAccess ends the attachments that an agent's gates no longer allow.
func (s *Service) ReviewAccess(agent agents.ID) {
	s.mu.RLock()
	b := s.boards[agent]
	s.mu.RUnlock()
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for viewer, ended := range b.attachments.Revoke(func(id string) bool { return s.allowed(agent, id) }) {
		for _, h := range ended {
			refuse(viewer, h, agents.ErrTerminalShut)
			h.Kind = terminals.KindDetach
			_ = b.forward(ports.TerminalFrame{Header: h}) // a courtesy: the gateway has stopped the output
		}
	}
}

func refuse(viewer ports.Outbox, h terminals.Header, cause error) {
	h.Kind = terminals.KindError
	show(viewer, &ports.Message{Body: ports.TerminalFrame{Header: h, Error: cause}})
}

func show(viewer ports.Outbox, m *ports.Message) {
	if errors.Is(viewer.Send(m), ports.ErrFull) {
		viewer.Close(ports.CloseSlow)
	}
}
