package socket

import (
	"bufio"
	"bytes"
	"container/list"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/adapters/internal/bounded"
	"github.com/patchbay/patchbay/ports"
)

// closeGrace is the time for queued frames and the close frame to reach the peer.
const closeGrace = time.Second

// Conn is one WebSocket. One goroutine reads it; any may queue frames or close it.
type Conn struct {
	// Fixed after the upgrade.
	endpoint   *endpoint
	ws         *websocket.Conn
	raw        net.Conn
	socket     *rawSocket // beneath raw; without it, reads and writes take the ordinary way
	remoteAddr string
	opened     time.Time

	stranger *list.Element // guarded by Listener.mu; nil once admitted
	greeting greeting      // owned by the reader

	heard   atomic.Int64 // when the peer last showed life, as a time.Duration after opened
	closing atomic.Bool  // set under mu
	busy    atomic.Bool  // the reader is handling a message

	mu         sync.Mutex // guards the fields below
	limits     Limits
	lanes      [laneCount]lane
	queued     [classCount]int // bytes
	held       bool            // the writer must not start yet
	writing    bool
	written    chan struct{} // made on closing; closed when the writer is done for good
	closeFrame []byte
	reason     string
	timer      *time.Timer // the hello deadline, then the heartbeat, then the end of closeGrace
}

// hijacker hands gorilla a tap in place of the real connection.
type hijacker struct {
	http.ResponseWriter
	conn *Conn
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	raw, buffers, err := http.NewResponseController(h.ResponseWriter).Hijack()
	h.conn.raw, h.conn.socket = raw, rawSocketOf(raw)
	return tap{raw, h.conn}, buffers, err
}

// tap sits beneath gorilla. After the upgrade gorilla writes only pings, pongs
// and close frames, and they go through the queue like everything else.
type tap struct {
	net.Conn
	conn *Conn
}

func (t tap) Read(p []byte) (n int, err error) {
	if socket := t.conn.socket; socket != nil {
		n, err = socket.Read(p)
	} else {
		n, err = t.Conn.Read(p)
	}
	if n > 0 {
		t.conn.hear()
	}
	return n, err
}

func (t tap) Write(p []byte) (int, error) {
	const opcodeMask = 0x0f
	switch {
	case t.conn.ws == nil:
		return t.Conn.Write(p)
	case p[0]&opcodeMask == websocket.CloseMessage:
		t.conn.beginClose(bytes.Clone(p))
	default:
		// A peer that far behind gets a later pong, or none and is dropped.
		_ = t.conn.Queue(Frame{Class: beat, Head: bytes.Clone(p)})
	}
	return len(p), nil
}

func (t tap) SetWriteDeadline(deadline time.Time) error {
	if t.conn.ws == nil {
		return t.Conn.SetWriteDeadline(deadline)
	}
	return nil
}

func (c *Conn) hear() { c.heard.Store(int64(time.Since(c.opened))) }

// Heard is when the peer last showed life. Any bytes count, so a large message on a slow line is no silence.
func (c *Conn) Heard() time.Time { return c.opened.Add(time.Duration(c.heard.Load())) }

// RemoteAddr is the peer's host:port.
func (c *Conn) RemoteAddr() string { return c.remoteAddr }

var readBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Read passes each message to handle, until the link ends, and returns
// why it did. A message is valid only during its call. An error from handle
// means that the message could not be decoded.
func (c *Conn) Read(handle func(message []byte) error) (reason string) {
	for {
		kind, r, err := c.ws.NextReader()
		if err == nil && c.endpoint.carries(kind) {
			err = c.readMessage(r, handle)
		}
		if err != nil || c.closing.Load() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.reason == "" && err != nil {
				return err.Error()
			}
			return c.reason
		}
	}
}

func (c *Conn) readMessage(r io.Reader, handle func([]byte) error) error {
	buffer := readBuffers.Get().(*bytes.Buffer)
	defer readBuffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(r); err != nil || c.closing.Load() {
		return err
	}
	c.busy.Store(true)
	defer c.busy.Store(false)
	if err := handle(buffer.Bytes()); errors.Is(err, bounded.ErrTooManyFields) {
		c.Close(ports.CloseReason{Code: websocket.CloseMessageTooBig, Text: err.Error()})
	} else if err != nil {
		c.Close(ports.CloseBadFrame)
	}
	return nil
}

// Close stops the reader, and ends the link after what is queued.
func (c *Conn) Close(reason ports.CloseReason) {
	c.mu.Lock()
	if c.reason == "" {
		c.reason = reason.Text
	}
	if (reason == ports.CloseSlow || reason == ports.CloseSlowConsumer) && !c.closing.Load() {
		c.endpoint.Usage.SlowCloses.Add(1)
		c.discard(dataLane)
	}
	c.mu.Unlock()
	_ = c.ws.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(reason.Code, reason.Text), time.Time{})
}

func (c *Conn) beginClose(frame []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing.Swap(true) {
		return
	}
	c.closeFrame, c.written, c.held = frame, make(chan struct{}), false
	_ = c.raw.SetReadDeadline(time.Now())
	c.setTimer(closeGrace, c.sever)
	c.wakeWriter()
}

// setTimer replaces the connection's one timer. The caller holds mu.
func (c *Conn) setTimer(after time.Duration, f func()) {
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer = time.AfterFunc(after, f)
}

// finish waits for the writer and releases the socket.
func (c *Conn) finish() {
	c.beginClose(nil)
	<-c.written
	// Closing with input unread would reset the connection, and could take the close frame with it.
	if half, ok := c.raw.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_ = c.raw.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, c.raw)
	}
	c.sever()
	c.timer.Stop()
}

// sever closes the socket without waiting, which closing its TLS layer might.
func (c *Conn) sever() {
	if secure, ok := c.raw.(*tls.Conn); ok {
		_ = secure.NetConn().Close()
	} else {
		_ = c.raw.Close()
	}
}

// Heartbeat is how a link is kept alive.
type Heartbeat struct {
	Period time.Duration
	// Silence is how long the peer may send nothing.
	Silence time.Duration
	// Beat, if set, sends the link's own ping beside the WebSocket's.
	Beat func()
}

func (c *Conn) keepAlive(h Heartbeat, nextBeat time.Time) {
	if c.busy.Load() {
		c.hear() // a peer is not silent while the gateway does not listen
	}
	giveUp := c.Heard().Add(h.Silence)
	now := time.Now()
	if !now.Before(giveUp) {
		c.Close(ports.CloseSilent)
		return
	}
	if !now.Before(nextBeat) {
		nextBeat = now.Add(h.Period)
		if _ = c.ws.WriteControl(websocket.PingMessage, nil, time.Time{}); h.Beat != nil {
			h.Beat()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing.Load() {
		c.setTimer(min(nextBeat.Sub(now), giveUp.Sub(now)), func() { c.keepAlive(h, nextBeat) })
	}
}
