package natsbus

import (
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/patchbay/patchbay/adapters/internal/serial"
	"github.com/patchbay/patchbay/ports"
)

const (
	beatEvery  = 500 * time.Millisecond
	maxSilence = 5 * time.Second
)

// member is one node on the bus.
type member struct {
	token   string // its name, as subjects spell it
	accept  func(peer string, line ports.Line) ports.Listener
	log     *slog.Logger
	work    chan struct{} // wakes the publisher
	leaving chan struct{}
	running sync.WaitGroup // the publisher, and calls of listeners

	mu            sync.Mutex // guards the fields below, and all peers and lines
	conn          *nats.Conn
	subscriptions []*nats.Subscription
	peers         map[string]*peer // by token
	highest       uint64           // of all line numbers so far
	mustAnnounce  bool
	stage         stage
}

type stage int

const (
	joined   stage = iota
	draining       // no line opens or takes a message
	left
)

func newMember(name string, accept func(string, ports.Line) ports.Listener, log *slog.Logger) *member {
	return &member{
		token: nameEncoding.EncodeToString([]byte(name)), accept: accept, log: log,
		work: make(chan struct{}, 1), leaving: make(chan struct{}), peers: map[string]*peer{},
	}
}

// attach listens on a new connection.
func (m *member) attach(conn *nats.Conn) {
	// Frames and word of a peer's end share a subscription, so that they stay in order.
	inbox, inboxErr := conn.Subscribe(subjectRoot+"to."+m.token+".>", m.receive)
	roll, rollErr := conn.Subscribe(subjectRoot+"here.*", m.greet)
	if inboxErr != nil || rollErr != nil {
		return // it has been closed, and another follows
	}
	m.mu.Lock()
	m.conn, m.subscriptions = conn, []*nats.Subscription{inbox, roll}
	late := m.stage == left
	m.mu.Unlock()
	if late {
		m.detach()
	}
	m.tick()
}

func (m *member) detach() {
	m.mu.Lock()
	subscriptions := m.subscriptions
	m.subscriptions = nil
	m.mu.Unlock()
	for _, s := range subscriptions {
		_ = s.Unsubscribe() // it fails only if the connection has ended it already
	}
}

// peer returns nil for a token that is not a name, and for a stranger once the node is leaving.
func (m *member) peer(token string) *peer {
	if p := m.peers[token]; p != nil || m.stage != joined || token == m.token {
		return p
	}
	name, err := nameEncoding.DecodeString(token)
	if err != nil || len(name) > maxNameBytes {
		return nil
	}
	p := &peer{
		member: m, name: string(name), token: token, subject: subjectRoot + "to." + token + ".from." + m.token,
		calls: serial.Queue{Running: &m.running}, heard: time.Now(),
	}
	// A peer that was forgotten may think that its line is still up, so no number is used twice.
	p.renumber(m.highest + 1)
	m.peers[token] = p
	return p
}

func (m *member) greet(msg *nats.Msg) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.peer(strings.TrimPrefix(msg.Subject, subjectRoot+"here.")); p != nil && p.line == nil {
		p.heard = time.Now()
		p.beat()
	}
}

func (m *member) receive(msg *nats.Msg) {
	verb, token, _ := strings.Cut(msg.Subject[len(subjectRoot+"to.")+len(m.token)+1:], ".")
	m.mu.Lock()
	defer m.mu.Unlock()
	switch verb {
	case "from":
		if f, ok := parseFrame(msg.Data); ok && m.peer(token) != nil {
			m.peers[token].receive(f)
		}
	case "gone":
		token, number, _ := strings.Cut(token, ".")
		if p := m.peers[token]; p != nil && number == strconv.FormatUint(p.number, 10) {
			p.line.takeDown("the peer is gone")
		}
	}
}

// tick has the node announced and each peer sent a beat, and gives up on the silent.
func (m *member) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for token, p := range m.peers {
		if time.Since(p.heard) > maxSilence {
			// While it has calls, a second record of the peer would let calls overlap.
			if p.line.takeDown("the peer is silent"); p.calls.Idle() {
				delete(m.peers, token)
			}
		}
		p.beat()
	}
	m.mustAnnounce = m.stage == joined
	wake(m.work)
}

func (m *member) breakLines(reason string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.peers {
		p.line.takeDown(reason)
	}
}

func (m *member) leave() {
	m.mu.Lock()
	if m.stage == joined {
		m.stage = draining
		close(m.leaving)
	}
	m.mu.Unlock()
	m.running.Wait()
}
