package tunnelproxy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

const (
	maxSockets          = 4096 // of all tunnels together
	maxMessageBytes     = 16 << 20
	maxCloseReasonBytes = 123 // what fits in a control frame
	dialTimeout         = 30 * time.Second
	// pingPeriod is well under the minute after which proxies drop an idle connection.
	pingPeriod = 20 * time.Second
	// silenceTimeout ends a socket whose visitor has missed three pings.
	silenceTimeout = 3*pingPeriod + 10*time.Second
	// closeTimeout is a visitor's time to answer a close.
	closeTimeout = time.Second
)

var upgrader = websocket.Upgrader{
	// A sandboxed page has no origin to show, and the address is the credential.
	CheckOrigin:     func(*http.Request) bool { return true },
	WriteBufferPool: new(sync.Pool),
}

// closure ends a socket, with what both of its ends are told.
type closure struct {
	code    int
	reason  string
	byAgent bool
}

func (c closure) Error() string { return c.reason }

// carrySocket returns an error only while that can still be the answer.
func (v *visit) carrySocket(dial tunnels.Frame) error {
	if !v.sockets.TryAcquire(1) {
		return tunnels.ErrBusy
	}
	defer v.sockets.Release(1)
	stream, err := v.tunnels.Open(v.tunnel.Slug, true)
	if err != nil {
		return err
	}
	complete := false
	defer func() { stream.Close(complete) }()
	subprotocol, err := dialThrough(v.r.Context(), stream, dial)
	if err != nil {
		return err
	}
	header := http.Header{}
	if subprotocol != "" {
		header.Set("Sec-Websocket-Protocol", subprotocol)
	}
	// An upgrade that fails has answered the visitor itself.
	if conn, err := upgrader.Upgrade(v.w, v.r, header); err == nil {
		complete = (&socket{visit: v, conn: conn, stream: stream}).run()
	}
	return nil
}

func dialThrough(ctx context.Context, stream ports.TunnelStream, dial tunnels.Frame) (subprotocol string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, errDialTimeout)
	defer cancel()
	if err := stream.Send(ctx, dial); err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	for {
		switch f, err := receive(ctx, stream); {
		case err != nil, f.Kind == tunnels.DialOK:
			return strings.TrimSpace(f.Subprotocol), err
		case f.Kind == tunnels.DialError, f.Kind == tunnels.Failure, f.Kind == tunnels.Cancel, f.Kind == tunnels.SocketClose:
			return "", agentsError(f, "tunnel websocket dial failed")
		}
	}
}

// socket is a visitor's WebSocket, joined to a stream.
type socket struct {
	*visit
	conn   *websocket.Conn
	stream ports.TunnelStream
}

// run reports whether the agent knows that the socket has closed.
func (s *socket) run() (complete bool) {
	hangUp := func() { _ = s.conn.Close() }
	defer hangUp()
	defer context.AfterFunc(s.overdue, hangUp)()
	ctx, end := context.WithCancelCause(s.overdue)
	var running sync.WaitGroup
	running.Go(func() { s.ping(ctx) })
	running.Go(func() {
		end(s.toAgent(ctx))
		// Closing with bytes unread would reset the connection, and the visitor might lose the close code.
		for err := error(nil); err == nil; {
			_, _, err = s.conn.NextReader()
		}
	})

	end(s.toVisitor(ctx))
	c := closureOf(context.Cause(ctx))
	defer time.AfterFunc(s.config.WriteTimeout, hangUp).Stop()
	_ = s.conn.WriteControl(websocket.CloseMessage, closeMessage(c), time.Now().Add(s.config.WriteTimeout))
	defer time.AfterFunc(closeTimeout, hangUp).Stop()
	running.Wait()
	hangUp()
	return c.byAgent || s.stream.Send(s.overdue, tunnels.Frame{Kind: tunnels.SocketClose, CloseCode: c.code, CloseReason: c.reason}) == nil
}

func (s *socket) ping(ctx context.Context) {
	ticker := time.NewTicker(pingPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(s.config.WriteTimeout))
		case <-ctx.Done():
			return
		}
	}
}

func (s *socket) heard() error { return s.conn.SetReadDeadline(time.Now().Add(silenceTimeout)) }

func (s *socket) toAgent(ctx context.Context) (err error) {
	s.conn.SetPongHandler(func(string) error { return s.heard() })
	for err == nil {
		err = cmp.Or(ctx.Err(), s.heard())
		if err == nil {
			err = s.passOneMessage(ctx)
		}
	}
	return err
}

func (s *socket) passOneMessage(ctx context.Context) error {
	kind, message, err := s.conn.NextReader()
	if err != nil {
		return err
	}
	body, release, err := s.hold(readerFunc(func(p []byte) (int, error) {
		_ = s.heard()
		return message.Read(p)
	}), maxMessageBytes)
	defer release()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if len(body) > maxMessageBytes {
		return closure{code: websocket.CloseMessageTooBig, reason: "message too large"}
	}
	return s.stream.Send(ctx, tunnels.Frame{Kind: tunnels.SocketMessage, Body: body, Text: kind == websocket.TextMessage})
}

func (s *socket) toVisitor(ctx context.Context) error {
	for {
		f, err := receive(ctx, s.stream)
		switch {
		case err != nil:
		case f.Kind == tunnels.SocketMessage:
			err = s.write(f)
		case f.Kind == tunnels.SocketClose:
			err = closure{code: cmp.Or(f.CloseCode, websocket.CloseNormalClosure), reason: f.CloseReason, byAgent: true}
		case f.Kind == tunnels.Failure, f.Kind == tunnels.Cancel:
			err = closure{code: websocket.CloseInternalServerErr, reason: f.Error, byAgent: true}
		}
		if err != nil {
			return err
		}
	}
}

// write sends a message in pieces whose deadline renews.
func (s *socket) write(f tunnels.Frame) error {
	kind := websocket.BinaryMessage
	if f.Text {
		kind = websocket.TextMessage
	}
	renew := func() { _ = s.conn.SetWriteDeadline(time.Now().Add(s.config.WriteTimeout)) }
	if renew(); len(f.Body) <= pieceBytes {
		return s.conn.WriteMessage(kind, f.Body)
	}
	message, err := s.conn.NextWriter(kind)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(f.Body, pieceBytes) {
		if _, err := message.Write(piece); err != nil {
			return err
		}
		renew()
	}
	return message.Close()
}

func closureOf(err error) closure {
	if c, ok := errors.AsType[closure](err); ok {
		return c
	}
	switch visitors, ok := errors.AsType[*websocket.CloseError](err); {
	case ok && visitors.Code == websocket.CloseNoStatusReceived:
		return closure{code: websocket.CloseNormalClosure}
	case ok && visitors.Code != websocket.CloseAbnormalClosure:
		return closure{code: visitors.Code, reason: visitors.Text}
	case errors.Is(err, tunnels.ErrShutdown):
		return closure{code: websocket.CloseServiceRestart, reason: tunnels.ErrShutdown.Error()}
	case errors.Is(err, tunnels.ErrBacklog), errors.Is(err, errNoBuffers):
		return closure{code: websocket.CloseTryAgainLater, reason: err.Error()}
	}
	return closure{code: websocket.CloseGoingAway, reason: tunnels.ErrClosed.Error()}
}

// closeMessage keeps to what a browser accepts, whatever the agent has said.
func closeMessage(c closure) []byte {
	switch code := c.code; {
	case code >= 1000 && code <= 1003, code == websocket.CloseNoStatusReceived, code >= 1007 && code <= 1013, code >= 3000 && code <= 4999:
	default:
		c.code = websocket.CloseInternalServerErr
	}
	return websocket.FormatCloseMessage(c.code, strings.ToValidUTF8(c.reason[:min(len(c.reason), maxCloseReasonBytes)], ""))
}
