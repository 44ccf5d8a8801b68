package wasisocket

import (
	"errors"
	"net"
	"syscall"
)

// The host hands out descriptors from here on, mounted folders first.
const firstPreopen = 3

// unknown stands for every address, since WASI tells none.
var unknown = &net.TCPAddr{}

type listener struct {
	*socket
	accepting waiter
}

// Listen returns the first socket that the host has pre-opened.
func Listen() (net.Listener, error) {
	for fd := firstPreopen; ; fd++ {
		var info syscall.Stat_t
		if syscall.Fstat(fd, &info) != nil {
			return nil, errors.New("the host has opened no socket")
		}
		if info.Filetype == syscall.FILETYPE_SOCKET_STREAM {
			s, err := newSocket(fd)
			if err != nil {
				return nil, err
			}
			return &listener{socket: s, accepting: newWaiter()}, nil
		}
	}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		fd, err := l.try("accept", &l.accepting, func() (int, error) {
			fd, _, err := syscall.Accept(l.fd)
			return fd, err
		})
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		} else if err != nil {
			return nil, passing{err}
		}
		if s, err := newSocket(fd); err == nil {
			return &conn{socket: s, reading: newWaiter(), writing: newWaiter()}, nil
		}
		_ = syscall.Close(fd) // one bad connection must not stop the server
	}
}

// passing makes an HTTP server log a failed accept and try again. wazero frees closed
// sockets only at its next garbage collection, and calls running out of them an I/O error.
type passing struct{ error }

func (passing) Temporary() bool { return true }
func (passing) Timeout() bool   { return false }

func (l *listener) Addr() net.Addr { return unknown }
