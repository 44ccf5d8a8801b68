package cluster

import (
	"context"
	"errors"
	"sync"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/ports"
)

// Terminals joins terminal links of both roles to the board on the agent's node, which knows its gates.
type Terminals struct{ *Node }

// terminalLinks is the links that have dialled this node.
type terminalLinks struct {
	mu    sync.Mutex
	links map[uint64]*terminalLink
	count uint64
}

type terminalLink struct {
	ports.Outbox
	agent agents.ID
	// via is the node with its board; nil is this one.
	via *peer
}

// review closes the links that are joined elsewhere than to an agent's node. They dial again.
func (t *terminalLinks) review(agent agents.ID, host *peer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, link := range t.links {
		if link.agent == agent && link.via != host {
			link.Close(ports.CloseReattach)
		}
	}
}

func (t *terminalLinks) add(link *terminalLink) (id uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.links == nil {
		t.links = map[uint64]*terminalLink{}
	}
	t.count++
	t.links[t.count] = link
	return t.count
}

func (t *terminalLinks) remove(id uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.links, id)
}

func (t *terminalLinks) find(id uint64) *terminalLink {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.links[id]
}

// JoinHost is the terminal's.
func (n Terminals) JoinHost(agent agents.ID, host ports.Outbox) (receive func(ports.TerminalFrame), leave func()) {
	return n.join(agent, host, true)
}

// JoinViewer is the terminal's.
func (n Terminals) JoinViewer(agent agents.ID, viewer ports.Outbox) (receive func(ports.TerminalFrame), leave func()) {
	return n.join(agent, viewer, false)
}

func (n Terminals) join(agent agents.ID, out ports.Outbox, isHost bool) (receive func(ports.TerminalFrame), leave func()) {
	p := n.route(agent).peer
	linkID := n.terminals.add(&terminalLink{out, agent, p})
	release := func() {}
	if p == nil {
		receive, release = n.joinBoard(agent, out, isHost)
	} else {
		ctx, cancel := context.WithTimeout(n.ctx, patience)
		defer cancel()
		id := p.calls.newID()
		receive = func(frame ports.TerminalFrame) { p.send(terminalIn{id, frame}) }
		if held, err := p.hold(ctx, id, agent, joinTerminal{linkID, isHost}); err == nil {
			release = held
		} else {
			out.Close(ports.CloseReattach)
		}
	}
	if n.route(agent).peer != p { // the agent has moved meanwhile
		out.Close(ports.CloseReattach)
	}
	return receive, func() {
		release()
		n.terminals.remove(linkID)
	}
}

func (n *Node) joinBoard(agent agents.ID, out ports.Outbox, isHost bool) (receive func(ports.TerminalFrame), leave func()) {
	if isHost {
		return n.local.Terminals.JoinHost(agent, out)
	}
	return n.local.Terminals.JoinViewer(agent, out)
}

type joinTerminal struct {
	Link   uint64
	IsHost bool
}

func (q joinTerminal) answer(c *call) error {
	c.keep(c.node.joinBoard(c.agent, &farLink{c.from, q.Link}, q.IsHost))
	return nil
}

// terminalIn is a frame from a link to its board.
type terminalIn struct {
	Call  uint64
	Frame ports.TerminalFrame
}

func (m terminalIn) arrive(p *peer) {
	if receive, open := handleOf[func(ports.TerminalFrame)](p, m.Call); open {
		receive(m.Frame)
	}
}

// farLink is the outbox of a link on another node.
type farLink struct {
	peer *peer
	link uint64
}

func (f *farLink) Send(m *ports.Message) error {
	frame := m.Body.(ports.TerminalFrame)
	if frame.Error != nil {
		frame.Error = faultOf(frame.Error)
	}
	f.peer.send(terminalOut{Link: f.link, Frame: frame})
	return nil
}

func (f *farLink) Close(reason ports.CloseReason) {
	f.peer.send(terminalOut{Link: f.link, Close: &reason})
}

// terminalOut is a frame from a board to a link, or the link's end.
type terminalOut struct {
	Link  uint64
	Frame ports.TerminalFrame
	Close *ports.CloseReason
}

func (m terminalOut) arrive(p *peer) {
	switch link := p.node.terminals.find(m.Link); {
	case link == nil:
	case m.Close != nil:
		link.Close(*m.Close)
	case errors.Is(link.Send(&ports.Message{Body: m.Frame}), ports.ErrFull):
		link.Close(ports.CloseSlow)
	}
}
