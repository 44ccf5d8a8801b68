package wasisocket

import (
	"io"
	"net"
	"sync"
	"syscall"
	"time"
)

type conn struct {
	*socket
	reading, writing waiter
	wholeWrite       sync.Mutex
}

func (c *conn) Read(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	n, err := c.try("read", &c.reading, func() (int, error) { return syscall.Read(c.fd, data) })
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *conn) Write(data []byte) (written int, err error) {
	c.wholeWrite.Lock()
	defer c.wholeWrite.Unlock()
	for written < len(data) {
		n, err := c.try("write", &c.writing, func() (int, error) { return syscall.Write(c.fd, data[written:]) })
		if written += n; err != nil {
			return written, err
		}
	}
	c.reading.wake() // an answer is likely soon
	return written, nil
}

func (c *conn) CloseWrite() error {
	return c.use(func() error { return syscall.Shutdown(c.fd, syscall.SHUT_WR) })
}

// Close shuts down first, because wazero's own close sends the peer nothing.
func (c *conn) Close() error {
	_ = c.CloseWrite() // fails if the peer has gone
	return c.socket.Close()
}

func (c *conn) LocalAddr() net.Addr  { return unknown }
func (c *conn) RemoteAddr() net.Addr { return unknown }

func (c *conn) SetDeadline(t time.Time) error {
	c.reading.setDeadline(t)
	c.writing.setDeadline(t)
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.reading.setDeadline(t)
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.writing.setDeadline(t)
	return nil
}
