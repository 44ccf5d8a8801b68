package memory

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/patchbay/patchbay/adapters/internal/serial"
	"github.com/patchbay/patchbay/ports"
)

// Network joins the nodes of one process. The zero value is ready for use.
type Network struct {
	mu      sync.Mutex // guards all of the network's buses, members and lines
	members map[string]*member
	cut     map[string]bool
}

// Bus returns a way onto the network. It is not ready while the node that joined through it is cut off.
func (n *Network) Bus() ports.Bus { return &bus{network: n} }

// Cut takes a node's lines down, loses what is on them, and opens none until Restore.
func (n *Network) Cut(node string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cut == nil {
		n.cut = map[string]bool{}
	}
	n.cut[node] = true
	if m := n.members[node]; m != nil {
		for _, l := range m.lines {
			l.lost.Store(true)
			l.far.lost.Store(true)
			l.takeDown()
		}
	}
}

// Restore undoes Cut.
func (n *Network) Restore(node string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.cut, node)
	if m := n.members[node]; m != nil {
		n.openLines(m)
	}
}

func (n *Network) openLines(m *member) {
	for _, peer := range n.members {
		if peer != m && m.lines[peer.name] == nil && !n.cut[m.name] && !n.cut[peer.name] {
			near, far := &line{network: n, owner: m}, &line{network: n, owner: peer}
			near.far, far.far = far, near
			near.open()
			far.open()
		}
	}
}

type bus struct {
	network *Network
	node    string
}

func (b *bus) Ready() error {
	b.network.mu.Lock()
	defer b.network.mu.Unlock()
	if b.network.cut[b.node] {
		return errors.New("this node is cut off from the others")
	}
	return nil
}

func (b *bus) Join(node string, accept func(peer string, line ports.Line) ports.Listener) (leave func(), err error) {
	n := b.network
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.members[node] != nil {
		return nil, fmt.Errorf("node %q is on the bus already", node)
	}
	if n.members == nil {
		n.members = map[string]*member{}
	}
	m := &member{name: node, accept: accept, lines: map[string]*line{}, calls: map[string]*serial.Queue{}}
	n.members[node], b.node = m, node
	n.openLines(m)
	return func() {
		n.mu.Lock()
		delete(n.members, node)
		for _, l := range m.lines {
			l.takeDown()
		}
		n.mu.Unlock()
		m.running.Wait()
	}, nil
}

type member struct {
	name    string
	accept  func(string, ports.Line) ports.Listener
	lines   map[string]*line         // the open ones, by peer
	calls   map[string]*serial.Queue // by peer
	running sync.WaitGroup
}

// line is one end of a line.
type line struct {
	network  *Network
	owner    *member
	far      *line
	calls    *serial.Queue
	listener ports.Listener // owned by calls
	waiting  atomic.Int64   // bytes that listener has yet to get
	lost     atomic.Bool
	down     bool
}

func (l *line) open() {
	m, peer := l.owner, l.far.owner.name
	if m.calls[peer] == nil {
		m.calls[peer] = &serial.Queue{Running: &m.running}
	}
	m.lines[peer], l.calls = l, m.calls[peer]
	l.calls.Add(func() { l.listener = m.accept(peer, l) })
}

func (l *line) takeDown() {
	for _, end := range []*line{l, l.far} {
		end.down = true
		delete(end.owner.lines, end.far.owner.name)
		end.calls.Add(func() { end.listener.Down() })
	}
}

func (l *line) Send(message []byte) {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	far, size := l.far, int64(len(message))
	switch {
	case l.down:
	case far.waiting.Add(size) > ports.MaxLineBytes:
		l.takeDown()
		l.network.openLines(l.owner)
	default:
		far.calls.Add(func() {
			if far.waiting.Add(-size); !far.lost.Load() {
				far.listener.Receive(message)
			}
		})
	}
}

func (l *line) Break() {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	if !l.down {
		l.takeDown()
		l.network.openLines(l.owner)
	}
}
