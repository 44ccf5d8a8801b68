package natsbus

import (
	"time"

	"github.com/nats-io/nats.go"
)

// drainFor is how long a node that leaves goes on sending what waits.
const drainFor = 2 * time.Second

// publisher is the one goroutine of a member that publishes, which keeps its frames in order.
type publisher struct {
	*member
	round   []outgoing
	scratch []byte
}

type outgoing struct {
	frame
	subject, reply string
	line           *line
}

// publish runs until the member has left.
func (m *member) publish() {
	p := publisher{member: m}
	beats := time.NewTicker(beatEvery)
	defer beats.Stop()
	var deadline <-chan time.Time
	for leaving, overdue := m.leaving, false; leaving != nil || !overdue && m.hasQueued(); {
		select {
		case <-m.work:
			p.publishRound()
		case <-beats.C:
			m.tick()
		case <-leaving:
			leaving, deadline = nil, time.After(drainFor)
		case <-deadline:
			overdue = true
		}
	}
	p.sayGoodbye()
}

func (m *member) hasQueued() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.peers {
		if p.line != nil && len(p.line.queue) > 0 {
			return true
		}
	}
	return false
}

// publishRound sends each peer at most one frame, so that none waits for another's large message.
func (p *publisher) publishRound() {
	p.mu.Lock()
	conn, announce := p.conn, p.mustAnnounce
	p.mustAnnounce = false
	p.mu.Unlock()
	if conn == nil {
		return
	}
	if announce {
		_ = conn.Publish(subjectRoot+"here."+p.token, nil) // the next beat tries again
	}
	chunkBytes := max(1, min(maxChunkBytes, int(conn.MaxPayload())-headerBytes))
	p.mu.Lock()
	for _, peer := range p.peers {
		if f, ok := peer.nextFrame(chunkBytes); ok {
			p.round = append(p.round, outgoing{f, peer.subject, peer.reply, peer.line})
		}
		if peer.line != nil && len(peer.line.queue) > 0 && peer.line.hasRoom() {
			wake(p.work)
		}
	}
	p.mu.Unlock()
	p.send(conn)
}

func (p *publisher) send(conn *nats.Conn) {
	for _, out := range p.round {
		p.scratch = out.appendTo(p.scratch[:0])
		if err := conn.PublishRequest(out.subject, out.reply, p.scratch); err != nil {
			p.mu.Lock()
			out.line.takeDown(err.Error())
			p.mu.Unlock()
		}
	}
	clear(p.round)
	p.round = p.round[:0]
}

func (p *publisher) sayGoodbye() {
	p.mu.Lock()
	conn := p.conn
	p.stage = left
	for _, peer := range p.peers {
		p.round = append(p.round, outgoing{frame: frame{kind: kindGoodbye, number: peer.number}, subject: peer.subject})
		peer.line.takeDown("this node left")
	}
	p.mu.Unlock()
	if p.detach(); conn != nil {
		p.send(conn)
		_ = conn.FlushTimeout(time.Second) // without a goodbye, peers notice at their next beat
	}
}
