package natsbus

import (
	"strconv"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/serial"
	"github.com/patchbay/patchbay/ports"
)

const (
	// windowBytes may be on their way to one listener. NATS disconnects a client
	// for which 64 MiB wait, and a beat must not queue behind a whole large message.
	windowBytes   = 4 << 20
	maxChunkBytes = 256 << 10
)

// peer is what a member knows of another. The member's lock guards it.
type peer struct {
	member               *member
	name, token, subject string
	calls                serial.Queue

	number   uint64
	reply    string // the subject on which NATS says that the peer is gone
	line     *line  // nil while down
	heard    time.Time
	mustBeat bool
}

func (p *peer) renumber(number uint64) {
	p.number, p.member.highest = number, max(p.member.highest, number)
	p.reply = subjectRoot + "to." + p.member.token + ".gone." + p.token + "." + strconv.FormatUint(number, 10)
	p.beat()
}

func (p *peer) beat() {
	p.mustBeat = true
	wake(p.member.work)
}

func (p *peer) receive(f frame) {
	if f.number < p.number {
		return
	}
	if f.number > p.number {
		p.line.takeDown("the peer took it down")
		p.renumber(f.number)
	}
	switch {
	case f.kind == kindGoodbye:
		p.line.takeDown("the peer left")
		return
	case p.line != nil:
	case p.member.stage != joined:
		return
	case f.sent > 0:
		p.renumber(p.number + 1)
		return
	default:
		p.open()
	}
	// An offer does not show that the peer can hear this end.
	if f.kind != kindOffer {
		p.heard = time.Now()
	}
	p.line.receive(f)
}

func (p *peer) open() {
	l := &line{peer: p}
	p.line, p.heard = l, time.Now()
	p.beat()
	p.calls.Add(func() {
		p.member.log.Info("line to a node is up", "node", p.name)
		l.listener = p.member.accept(p.name, l)
	})
}

// nextFrame returns what is to be published now, if anything. A chunk serves as a beat.
func (p *peer) nextFrame(chunkBytes int) (f frame, ok bool) {
	f, ok, p.mustBeat = frame{kind: kindOffer, number: p.number}, p.mustBeat, false
	l := p.line
	if l == nil {
		return f, ok && p.member.stage == joined
	}
	f.kind, f.sent, f.consumed = kindBeat, l.sent, l.consumed
	if len(l.queue) > 0 && l.hasRoom() {
		message := l.queue[0]
		size := min(len(message), chunkBytes)
		f.kind, f.chunk, f.rest, ok = kindChunk, message[:size], uint64(len(message)-size), true
		if l.queue[0] = message[size:]; f.rest == 0 {
			l.queue[0], l.queue = nil, l.queue[1:]
		}
		l.queued -= size
		l.sent += weight(f.chunk)
	}
	if ok {
		l.reported = l.consumed
	}
	return f, ok
}

// line is a ports.Line.
type line struct {
	peer *peer

	// Owned by the peer's calls.
	listener ports.Listener
	partial  []byte

	// Guarded by the member's lock.
	queue                        [][]byte
	queued                       int    // bytes
	sent, acknowledged           uint64 // weights, outward
	received, consumed, reported uint64 // weights, inward
}

func (l *line) hasRoom() bool { return l.sent-l.acknowledged < windowBytes }

func (l *line) Send(message []byte) {
	m := l.peer.member
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case l.peer.line != l || m.stage != joined:
	case l.queued+len(message) > ports.MaxLineBytes:
		l.takeDown("too much waits to be sent")
	default:
		l.queue, l.queued = append(l.queue, message), l.queued+len(message)
		wake(m.work)
	}
}

func (l *line) Break() {
	l.peer.member.mu.Lock()
	defer l.peer.member.mu.Unlock()
	l.takeDown("this node took it down")
}

// takeDown does nothing to a line that is nil or down.
func (l *line) takeDown(reason string) {
	if l == nil || l.peer.line != l {
		return
	}
	p := l.peer
	p.line, l.queue = nil, nil
	p.renumber(p.number + 1)
	p.calls.Add(func() {
		p.member.log.Info("line to a node is down", "node", p.name, "reason", reason)
		l.partial = nil
		l.listener.Down()
	})
}

func (l *line) receive(f frame) {
	if f.sent != l.received || f.consumed > l.sent || f.rest > ports.MaxLineBytes {
		l.takeDown("a message was lost")
		return
	}
	if f.consumed > l.acknowledged {
		if l.acknowledged = f.consumed; len(l.queue) > 0 {
			wake(l.peer.member.work)
		}
	}
	if f.kind == kindChunk {
		l.received += weight(f.chunk)
		l.peer.calls.Add(func() { l.consume(f) })
	}
}

// consume opens the window only afterwards, so a slow listener's backlog stays with the sender.
func (l *line) consume(f frame) {
	message := f.chunk
	if l.partial == nil && f.rest > 0 {
		l.partial = make([]byte, 0, len(f.chunk)+int(f.rest))
	}
	if l.partial != nil {
		l.partial = append(l.partial, f.chunk...)
		message = l.partial
	}
	if f.rest == 0 {
		l.partial = nil
		l.listener.Receive(message)
	}
	l.peer.member.mu.Lock()
	defer l.peer.member.mu.Unlock()
	if l.consumed += weight(f.chunk); l.consumed-l.reported >= windowBytes/4 {
		l.peer.beat()
	}
}
