package socket

import (
	"bufio"
	"errors"
	"os"
	"sync"
	"time"
)

const (
	// batchBytes is the most that is gathered into one system call. A control frame waits behind no more.
	batchBytes = 64 << 10
	// pieceBytes is the most that one deadline covers.
	pieceBytes = 256 << 10
)

var writeBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, batchBytes) }}

// wakeWriter starts the writer unless it is running: an idle link has none. The caller holds mu.
func (c *Conn) wakeWriter() {
	if !c.writing && !c.held {
		c.writing = true
		go c.drain()
	}
}

func (c *Conn) drain() {
	out := writeBuffers.Get().(*bufio.Writer)
	out.Reset(pacedWriter{c})
	defer func() {
		out.Reset(nil)
		writeBuffers.Put(out)
	}()
	for {
		if err := c.writeQueued(out); err != nil {
			c.giveUp(err)
			return
		}
		c.mu.Lock()
		idle := len(c.control.frames) == 0 && len(c.data.frames) == 0
		closing := c.closing.Load()
		c.writing = !idle || closing
		c.mu.Unlock()
		switch {
		case idle && closing:
			_, _ = pacedWriter{c}.Write(c.closeFrame)
			close(c.written)
			return
		case idle:
			return
		}
	}
}

// writeQueued writes until the queue is empty, and flushes only then.
func (c *Conn) writeQueued(out *bufio.Writer) error {
	for {
		c.mu.Lock()
		f, ok := c.pop()
		c.mu.Unlock()
		switch {
		case !ok:
			return out.Flush()
		case f.expired():
			continue
		case f.Build != nil:
			f.Head = f.Build()
		}
		_, _ = out.Write(f.Head) // an error stays in out
		if _, err := out.Write(f.Body); err != nil {
			return err
		}
		if f.Message != nil && f.Message.Written != nil {
			if err := out.Flush(); err != nil {
				return err
			}
			f.Message.Written()
		}
	}
}

// giveUp ends a link that cannot be written to.
func (c *Conn) giveUp(cause error) {
	if !c.closing.Load() {
		c.endpoint.Usage.WriteFailures.Add(1)
	}
	c.mu.Lock()
	if c.control, c.data = (lane{}), (lane{}); c.reason == "" {
		c.reason = cause.Error()
	}
	c.mu.Unlock()
	c.beginClose(nil)
	_ = c.raw.Close()
	close(c.written)
}

// pacedWriter renews its deadline on any progress, so that a slow line is not taken for a dead one.
type pacedWriter struct{ conn *Conn }

func (w pacedWriter) Write(p []byte) (written int, err error) {
	raw := w.conn.raw
	for written < len(p) {
		_ = raw.SetWriteDeadline(time.Now().Add(w.conn.endpoint.Config.WriteTimeout))
		n, err := raw.Write(p[written:min(len(p), written+pieceBytes)])
		written += n
		if err != nil && (n == 0 || !errors.Is(err, os.ErrDeadlineExceeded)) {
			return written, err
		}
	}
	return written, nil
}
