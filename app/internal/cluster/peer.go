package cluster

import (
	"bytes"
	"encoding/gob"
	"sync"

	"github.com/patchbay/patchbay/ports"
)

// freshCodecAfter is the size of message after which both ends begin a new stream, since a codec keeps its largest buffer.
const freshCodecAfter = 1 << 20

// message is what one node sends another. arrive runs in the order of sending, and must not wait for a peer.
type message interface{ arrive(from *peer) }

// peer is another node, for as long as one line to it is up.
type peer struct {
	node *Node
	name string
	line ports.Line
	down chan struct{}

	// Owned by the line's receiver.
	received bytes.Buffer
	decoder  *gob.Decoder
	garbled  bool

	sending sync.Mutex // guards the two fields below
	encoded bytes.Buffer
	encoder *gob.Encoder

	calls calls
}

// accept tells a new peer all that it must know of this node, ahead of any change to it.
func (n *Node) accept(name string, line ports.Line) ports.Listener {
	n.Log.Info("node reached", "node", name)
	n.Usage.PeersActive.Add(1)
	p := &peer{node: n, name: name, line: line, down: make(chan struct{})}
	n.mu.Lock()
	n.peers[p] = struct{}{}
	for topic := range n.holds {
		p.send(want{Topic: topic, Wanted: true})
	}
	n.mu.Unlock()
	for s := range n.eachSeat {
		s.introduce(p)
	}
	return p
}

func (p *peer) send(m message) {
	p.sending.Lock()
	defer p.sending.Unlock()
	if p.encoder == nil {
		p.encoded, p.encoder = bytes.Buffer{}, gob.NewEncoder(&p.encoded)
	}
	p.encoded.Reset()
	if err := p.encoder.Encode(&m); err != nil {
		p.node.Log.Error("cannot encode a message to a node", "node", p.name, "error", err)
		p.line.Break()
		return
	}
	if p.line.Send(bytes.Clone(p.encoded.Bytes())); p.encoded.Len() > freshCodecAfter {
		p.encoded, p.encoder = bytes.Buffer{}, nil
	}
}

// sendToAll is for a caller that holds no lock of the node's.
func (n *Node) sendToAll(m message) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	for p := range n.peers {
		p.send(m)
	}
}

// Receive implements ports.Listener.
func (p *peer) Receive(encoded []byte) {
	if p.garbled {
		return
	}
	if p.decoder == nil {
		p.decoder = gob.NewDecoder(&p.received)
	}
	var m message
	p.received = *bytes.NewBuffer(encoded)
	err := p.decoder.Decode(&m)
	if p.received = (bytes.Buffer{}); len(encoded) > freshCodecAfter {
		p.decoder = nil
	}
	if p.garbled = err != nil; p.garbled {
		p.node.Log.Error("cannot decode a message from a node", "node", p.name, "error", err)
		p.line.Break()
		return
	}
	m.arrive(p)
}

// Down implements ports.Listener.
func (p *peer) Down() {
	n := p.node
	n.Log.Info("node lost", "node", p.name)
	n.Usage.PeersActive.Add(-1)
	n.mu.Lock()
	delete(n.peers, p)
	n.wants.RemoveViewer(p)
	n.mu.Unlock()
	for s := range n.eachSeat {
		s.lose(p)
	}
	close(p.down)
	p.calls.endAll()
	nudge(n.due)
}
