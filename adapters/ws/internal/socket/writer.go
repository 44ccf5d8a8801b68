package socket

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
)

const (
	// batchBytes is the most that is gathered into one system call. A control frame waits behind no more.
	batchBytes = 64 << 10
	// flushesPerTurn is how many writes in a row one link may have while others wait.
	flushesPerTurn = 2
	// fragmentBytes is far under the 16 MiB frame that a desktop can take.
	fragmentBytes = 128 << 10
	// A TLS connection is unusable after a timeout, so there one deadline covers one record.
	tlsRecordBytes = 16 << 10
	// waitedForPeer is longer than a write takes that fits the socket's buffer.
	waitedForPeer = 50 * time.Millisecond
)

// writer drains one link's queue at a time.
type writer struct {
	out      *bufio.Writer // into the writer itself
	gathered bytes.Buffer  // for Deliver
	round    *rounds       // nil once it has stayed behind with conn
	conn     *Conn
	flushes  int // for conn, in this turn
}

var writers = sync.Pool{New: func() any {
	w := new(writer)
	w.out = bufio.NewWriterSize(w, batchBytes)
	return w
}}

// wakeWriter asks for a writer unless one is coming: an idle link has none. The caller holds mu.
func (c *Conn) wakeWriter() {
	if !c.writing && !c.held {
		c.writing = true
		c.endpoint.rounds.add(c)
	}
}

// stayBehind comes before anything that could keep other links waiting.
func (w *writer) stayBehind() {
	if w.round != nil {
		w.round.leave()
		w.round = nil
	}
}

func (w *writer) drain(c *Conn) {
	w.conn, w.flushes = c, 0
	w.out.Reset(w)
	defer func() { w.conn = nil }()
	for {
		if err := w.writeQueued(); err != nil {
			c.giveUp(err)
			return
		}
		c.mu.Lock()
		idle := c.queuedBytes() == 0
		closing := c.closing.Load()
		c.writing = !idle || closing
		c.mu.Unlock()
		switch {
		case idle && closing:
			_, _ = w.Write(c.closeFrame)
			close(c.written)
			return
		case idle:
			return
		}
	}
}

// writeQueued writes until the queue is empty, and flushes only then.
func (w *writer) writeQueued() error {
	c, out := w.conn, w.out
	for {
		f, ok := c.pop(bulkLane)
		switch {
		case !ok:
			return out.Flush()
		case f.expired():
			continue
		case f.Build != nil:
			w.stayBehind()
			f.Head = f.Build()
		}
		if err := c.writeFrame(out, &f); err != nil {
			return err
		}
		if f.Message != nil && f.Message.Written != nil {
			if err := out.Flush(); err != nil {
				return err
			}
			w.stayBehind()
			f.Message.Written()
		}
	}
}

func (c *Conn) writeFrame(out *bufio.Writer, f *Frame) error {
	head, body := f.Head, f.Body
	if !f.Fragmented {
		_, _ = out.Write(head) // an error stays in out
		_, _ = out.Write(body)
		_, err := out.Write(f.Tail)
		return err
	}
	for first := true; ; first, head = false, nil {
		piece := body[:min(len(body), fragmentBytes)]
		body = body[len(piece):]
		_, _ = out.Write(append(wire.AppendFragmentHeader(out.AvailableBuffer(), len(head)+len(piece), first, len(body) == 0), head...))
		if _, err := out.Write(piece); err != nil || len(body) == 0 {
			return err
		}
		// On a slow line a peer would take a long message for silence.
		for ping, ok := c.pop(beatLane); ok; ping, ok = c.pop(beatLane) {
			_, _ = out.Write(ping.Head)
		}
	}
}

// giveUp ends a link that cannot be written to.
func (c *Conn) giveUp(cause error) {
	if !c.closing.Load() {
		c.endpoint.Usage.WriteFailures.Add(1)
	}
	c.mu.Lock()
	if c.discard(beatLane); c.reason == "" {
		c.reason = cause.Error()
	}
	c.mu.Unlock()
	c.beginClose(nil)
	c.sever()
	close(c.written)
}

func (w *writer) Write(p []byte) (written int, err error) {
	if w.flushes++; w.flushes > flushesPerTurn {
		w.stayBehind()
	}
	if w.conn.socket != nil {
		if written = w.conn.socket.attempt(p); written == len(p) {
			return written, nil
		}
	}
	w.stayBehind()
	rest, err := w.writePaced(p[written:])
	// A deadline that has passed would fail the next attempt.
	_ = w.conn.raw.SetWriteDeadline(time.Time{})
	return written + rest, err
}

// writePaced renews its deadline on any progress, so that a slow line is not taken for a dead one.
func (w *writer) writePaced(p []byte) (written int, err error) {
	raw, pieceBytes := w.conn.raw, len(p)
	_, secure := raw.(*tls.Conn)
	if secure {
		pieceBytes = tlsRecordBytes
	}
	for began := time.Now(); written < len(p); {
		_ = raw.SetWriteDeadline(time.Now().Add(w.conn.endpoint.Config.WriteTimeout))
		n, err := raw.Write(p[written:min(len(p), written+pieceBytes)])
		// Pings wait behind a long message, so a peer that makes room for more of it shows life by that.
		if written += n; n > 0 && time.Since(began) > waitedForPeer {
			w.conn.hear()
		}
		if err != nil && (n == 0 || secure || !errors.Is(err, os.ErrDeadlineExceeded)) {
			return written, err
		}
	}
	return written, nil
}
