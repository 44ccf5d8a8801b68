package gatewaytest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"
)

// peer is the client's end of one link. Frames wait in its inbox until a test takes them.
type peer[In any] struct {
	t    *testing.T
	Conn *websocket.Conn
	dialect[In]

	writing sync.Mutex

	mu      sync.Mutex // guards the fields below
	changed *sync.Cond
	inbox   []In
	react   func(In) (handled bool)
	pongs   int
	stalled bool
	muted   bool
	ended   error
}

// dialect reads a link's frames, and the patterns that tests write for them.
type dialect[In any] struct {
	decode  func(kind int, message []byte) (In, error)
	compile func(t *testing.T, pattern string) func(In) bool
}

// Upgrade dials a link. If it is refused, it returns the response instead.
func (g *gateway) Upgrade(path string, header http.Header) (*websocket.Conn, response) {
	g.t.Helper()
	dialer := websocket.Dialer{Subprotocols: []string{"liveagent.v2.pb"}, TLSClientConfig: g.ClientTLS, HandshakeTimeout: patience}
	conn, r, err := dialer.Dial(g.URL("ws", path), header)
	if r == nil {
		g.t.Fatal(err)
	}
	defer r.Body.Close()
	if err == nil {
		g.t.Cleanup(func() { _ = conn.Close() })
	}
	body, _ := io.ReadAll(r.Body)
	return conn, response{g.t, r.StatusCode, r.Header, string(body)}
}

// dial opens a protobuf link and sends nothing.
func dial[In proto.Message](g *gateway, path string) *peer[In] {
	g.t.Helper()
	return dialIn(g, path, dialect[In]{compile: compile[In], decode: func(_ int, message []byte) (In, error) {
		frame := blank[In]()
		return frame, proto.Unmarshal(message, frame)
	}})
}

func dialIn[In any](g *gateway, path string, d dialect[In]) *peer[In] {
	g.t.Helper()
	conn, r := g.Upgrade(path, nil)
	r.Is(http.StatusSwitchingProtocols)
	p := &peer[In]{t: g.t, Conn: conn, dialect: d}
	p.changed = sync.NewCond(&p.mu)
	conn.SetPongHandler(func(string) error {
		p.change(func() { p.pongs++ })
		return nil
	})
	answer := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		var muted bool
		if p.change(func() { muted = p.muted }); !muted {
			_ = answer(data)
		}
		return nil
	})
	var reading sync.WaitGroup
	reading.Go(func() {
		err := p.read()
		_ = conn.Close()
		p.change(func() { p.ended = err })
	})
	g.t.Cleanup(func() {
		p.Drop()
		reading.Wait()
	})
	return p
}

func (p *peer[In]) read() error {
	for {
		p.mu.Lock()
		for p.stalled {
			p.changed.Wait()
		}
		p.mu.Unlock()
		kind, message, err := p.Conn.ReadMessage()
		if err != nil {
			return err
		}
		frame, err := p.decode(kind, message)
		if err != nil {
			p.t.Errorf("the gateway sent an undecodable frame: %v", err)
			return err
		}
		p.mu.Lock()
		react := p.react
		p.mu.Unlock()
		if react == nil || !react(frame) {
			p.change(func() { p.inbox = append(p.inbox, frame) })
		}
	}
}

func (p *peer[In]) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	p.changed.Broadcast()
}

// wait returns once done, which runs under mu, is true.
func (p *peer[In]) wait(what string, done func() bool) {
	p.t.Helper()
	late := false
	defer time.AfterFunc(patience, func() { p.change(func() { late = true }) }).Stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	for !done() {
		if late || p.ended != nil {
			var seen strings.Builder
			for _, frame := range p.inbox[max(0, len(p.inbox)-12):] {
				fmt.Fprintf(&seen, "\n  %.400s", fmt.Sprint(frame))
			}
			p.t.Fatalf("got (end of link: %v)%s\nwant %.600s", p.ended, seen.String(), what)
		}
		p.changed.Wait()
	}
}

// Await takes the first frame that matches. The empty pattern matches any.
func (p *peer[In]) Await(format string, args ...any) (frame In) {
	p.t.Helper()
	pattern := fmt.Sprintf(format, args...)
	wanted := p.compile(p.t, pattern)
	p.wait(pattern, func() bool {
		i := slices.IndexFunc(p.inbox, wanted)
		if i >= 0 {
			frame = p.inbox[i]
			p.inbox = slices.Delete(p.inbox, i, i+1)
		}
		return i >= 0
	})
	return frame
}

// First takes the first frame, which must match.
func (p *peer[In]) First(format string, args ...any) In {
	p.t.Helper()
	frame, pattern := p.Await(""), fmt.Sprintf(format, args...)
	if !p.compile(p.t, pattern)(frame) {
		p.t.Fatalf("got %.1000s, want %.1000s", fmt.Sprint(frame), pattern)
	}
	return frame
}

// Arrived takes the matching frames that are here already.
func (p *peer[In]) Arrived(pattern string) (frames []In) {
	p.t.Helper()
	wanted := p.compile(p.t, pattern)
	p.change(func() {
		p.inbox = slices.DeleteFunc(p.inbox, func(frame In) bool {
			if wanted(frame) {
				frames = append(frames, frame)
			}
			return wanted(frame)
		})
	})
	return frames
}

func (p *peer[In]) none(pattern string) {
	p.t.Helper()
	if frames := p.Arrived(pattern); len(frames) > 0 {
		p.t.Fatalf("got %.600s, want no %s", fmt.Sprint(frames), pattern)
	}
}

// AwaitEnd is for a link that is too far behind to be sure of its close frame.
func (p *peer[In]) AwaitEnd() {
	p.t.Helper()
	p.wait("the link to end", func() bool { return p.ended != nil })
}

// AwaitClose waits for the link to end with a code, and returns the reason.
func (p *peer[In]) AwaitClose(code int) string {
	p.t.Helper()
	p.wait(fmt.Sprint("close ", code), func() bool { return p.ended != nil })
	closed, ok := errors.AsType[*websocket.CloseError](p.ended)
	if !ok || closed.Code != code {
		p.t.Fatalf("got %v, want close %d", p.ended, code)
	}
	return closed.Text
}

// Settle returns once the gateway has read all that was sent, since it answers pings in order.
func (p *peer[In]) Settle() {
	p.t.Helper()
	var before int
	p.change(func() { before = p.pongs })
	_ = p.Conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(patience))
	p.wait("a pong", func() bool { return p.pongs > before })
}

// Write sends a frame. A link that has ended shows in the wait that follows.
func (p *peer[In]) Write(frame proto.Message) {
	encoded, err := proto.Marshal(frame)
	if err != nil {
		p.t.Error(err)
	}
	p.WriteRaw(websocket.BinaryMessage, encoded)
}

func (p *peer[In]) WriteRaw(kind int, message []byte) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_ = p.Conn.SetWriteDeadline(time.Now().Add(patience))
	_ = p.Conn.WriteMessage(kind, message)
}

// Mute stops answering WebSocket pings.
func (p *peer[In]) Mute() { p.change(func() { p.muted = true }) }

// Stall stops reading after at most one more message. See withSmallSockets.
func (p *peer[In]) Stall() {
	if tcp, ok := p.Conn.NetConn().(*net.TCPConn); ok {
		must(p.t, tcp.SetReadBuffer(socketBytes))
	}
	p.change(func() { p.stalled = true })
}

func (p *peer[In]) Resume() { p.change(func() { p.stalled = false }) }

// Drop ends the link as a lost network does, with no close frame.
func (p *peer[In]) Drop() {
	_ = p.Conn.NetConn().Close()
	p.Resume()
}
