package socket

import (
	"bytes"
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/ports"
)

func connect(t *testing.T) (*Conn, *websocket.Conn) {
	accepted := make(chan *Conn, 1)
	listener := NewListener(Config{WriteTimeout: time.Minute}, new(ports.Usage), slog.New(slog.DiscardHandler))
	server := httptest.NewServer(listener.Handler(Endpoint{MaxConnections: 1, Serve: func(c *Conn) {
		c.limits = Limits{Control: 1 << 20, Data: 1 << 30}
		accepted <- c
		c.Read(func([]byte) error { return nil })
	}}))
	t.Cleanup(server.Close)
	peer, _, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(server.URL, "http"), nil) //nolint:bodyclose // the socket is the body
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { peer.Close() })
	_ = peer.SetReadDeadline(time.Now().Add(time.Minute))
	return <-accepted, peer
}

func (c *Conn) hasWriter() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.writing
}

func TestFrameThatTheSocketTookInPartIsFinishedBeforeAnyOther(t *testing.T) {
	c, peer := connect(t)
	_ = c.raw.(*net.TCPConn).SetWriteBuffer(64 << 10)
	numbered := func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, maxDirectBytes-1000) }
	sent := 0
	for ; !c.hasWriter(); sent++ {
		if err := c.Deliver(Frame{Class: Data, Head: wire.Message(numbered(sent))}); err != nil {
			t.Fatal(err)
		}
	}
	_ = c.Queue(Frame{Class: Control, Head: wire.Message([]byte("control"))})
	_ = c.Deliver(Frame{Class: Data, Head: wire.Message(numbered(sent))})
	c.Close(ports.CloseShutdown)

	next, controls := 0, 0
	for {
		_, got, err := peer.ReadMessage()
		switch {
		case err != nil:
			if !websocket.IsCloseError(err, ports.CloseShutdown.Code) || next != sent+1 || controls != 1 {
				t.Fatalf("got %d frames, %d control frames and %v, want %d, 1 and a close", next, controls, err, sent+1)
			}
			return
		case string(got) == "control":
			controls++
		case bytes.Equal(got, numbered(next)):
			next++
		default:
			t.Fatalf("frame %d is damaged or out of order", next)
		}
	}
}

func TestWhatArrivesDuringADirectWriteFollowsIt(t *testing.T) {
	c, peer := connect(t)
	whole := wire.Message([]byte("direct"))
	if !c.claimFor(&Frame{Head: whole}) {
		t.Skip("no direct writes on this system")
	}
	const taken = 4
	c.socket.attempt(whole[:taken])
	_ = c.ws.WriteControl(websocket.PingMessage, nil, time.Time{})
	c.Close(ports.CloseShutdown)
	c.release(whole[taken:])

	if _, got, err := peer.ReadMessage(); string(got) != "direct" {
		t.Fatalf("got %q, %v, want the whole frame", got, err)
	}
	if _, _, err := peer.ReadMessage(); !websocket.IsCloseError(err, ports.CloseShutdown.Code) {
		t.Fatalf("got %v, want the close", err)
	}
}
