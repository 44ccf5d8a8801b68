package porttest

import (
	"bytes"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchbay/patchbay/ports"
)

// longestWait is how long a suite waits for what must happen.
const longestWait = 60 * time.Second

func await[T any](t *testing.T, from <-chan T, what string) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(longestWait):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}

// Node is a member of a bus that records what it is told, and checks the order of the calls.
type Node struct {
	Name  string
	Leave func()

	t     *testing.T
	left  atomic.Bool
	mu    sync.Mutex
	peers map[string]*nodePeer
}

type nodePeer struct {
	calling sync.Mutex
	latest  *End
	opened  chan *End
}

// End is a Node's end of one line.
type End struct {
	ports.Line
	node     *Node
	peer     *nodePeer
	messages chan []byte // closed at Down
	down     bool
}

// Join puts a Node on the bus until the test ends.
func Join(t *testing.T, bus ports.Bus, name string) *Node {
	t.Helper()
	n := &Node{Name: name, t: t, peers: map[string]*nodePeer{}}
	leave, err := bus.Join(name, func(peer string, line ports.Line) ports.Listener {
		e := &End{Line: line, node: n, peer: n.peer(peer), messages: make(chan []byte, 4096)}
		e.during(func() {
			if e.peer.latest != nil && !e.peer.latest.down {
				t.Errorf("%s got a second line to %s", name, peer)
			}
			e.peer.latest = e
			e.peer.opened <- e
		})
		return listener{e}
	})
	must(t, err)
	n.Leave = sync.OnceFunc(func() { leave(); n.left.Store(true) })
	t.Cleanup(n.Leave)
	return n
}

func (n *Node) peer(name string) *nodePeer {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.peers[name] == nil {
		n.peers[name] = &nodePeer{opened: make(chan *End, 4096)}
	}
	return n.peers[name]
}

// Lines waits for the next line between two nodes, and returns a's end and b's.
func Lines(a, b *Node) (atA, atB *End) {
	a.t.Helper()
	return await(a.t, a.peer(b.Name).opened, "a line at "+a.Name), await(a.t, b.peer(a.Name).opened, "a line at "+b.Name)
}

// SettledLines is Lines after an outage, whose late news can open a line at one end that is down at
// the other. It skips lines until it has one that carries a message.
func SettledLines(a, b *Node) (atA, atB *End) {
	a.t.Helper()
	atA, atB = Lines(a, b)
	atA.Send([]byte("settled?"))
	for {
		select {
		case <-atA.messages:
			atA = await(a.t, atA.peer.opened, "a line at "+a.Name)
			atA.Send([]byte("settled?"))
		case _, open := <-atB.messages:
			if open {
				return atA, atB
			}
			atB = await(a.t, atB.peer.opened, "a line at "+b.Name)
		case <-time.After(longestWait):
			a.t.Fatal("no line carries a message")
		}
	}
}

func (e *End) during(call func()) {
	if !e.peer.calling.TryLock() {
		e.node.t.Errorf("%s got two calls at once for one peer", e.node.Name)
		return
	}
	defer e.peer.calling.Unlock()
	if e.down || e.node.left.Load() {
		e.node.t.Errorf("%s got a call after Down or after leaving", e.node.Name)
		return
	}
	call()
}

type listener struct{ *End }

func (l listener) Receive(message []byte) { l.during(func() { l.messages <- message }) }
func (l listener) Down()                  { l.during(func() { l.down = true; close(l.messages) }) }

// Expect waits for the next message.
func (e *End) Expect(want []byte) {
	e.node.t.Helper()
	select {
	case got, open := <-e.messages:
		if !open || !bytes.Equal(got, want) {
			e.node.t.Fatalf("%s got %d bytes %.20q (down: %v), want %d bytes %.20q", e.node.Name, len(got), got, !open, len(want), want)
		}
	case <-time.After(longestWait):
		e.node.t.Fatalf("%s got nothing, want %.20q", e.node.Name, want)
	}
}

// ExpectDown waits for Down, with no message before it.
func (e *End) ExpectDown() {
	e.node.t.Helper()
	if got := await(e.node.t, e.messages, "Down at "+e.node.Name); got != nil {
		e.node.t.Fatalf("%s got %.20q, want Down", e.node.Name, got)
	}
}

// Exchange checks that a line carries a message each way, and carried nothing before.
func Exchange(a, b *End) {
	a.node.t.Helper()
	a.Send([]byte("ping"))
	b.Expect([]byte("ping"))
	b.Send([]byte("pong"))
	a.Expect([]byte("pong"))
}
