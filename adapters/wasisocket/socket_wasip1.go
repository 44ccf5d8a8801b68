package wasisocket

import (
	"errors"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// The pause between tries doubles from this, so a byte never waits much longer than the silence before it.
const shortestPause = 250 * time.Microsecond

var openSockets atomic.Int64

// longestPause sets both the cost of idling and the delay of the first byte
// after it. It holds the tries of up to 128 idle sockets to 500 a second.
func longestPause() time.Duration {
	pause := 32 * time.Millisecond
	for sockets := int64(16); sockets < min(openSockets.Load(), 128); sockets *= 2 {
		pause *= 2
	}
	return pause
}

type socket struct {
	fd     int
	closed chan struct{}
	mu     sync.Mutex // keeps a call from reaching a number that was closed and given out again
}

// newSocket makes fd non-blocking: the module has one thread, so a call that blocks stops every goroutine.
func newSocket(fd int) (*socket, error) {
	if err := syscall.SetNonblock(fd, true); err != nil {
		return nil, err
	}
	openSockets.Add(1)
	return &socket{fd: fd, closed: make(chan struct{})}, nil
}

func (s *socket) use(call func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.closed:
		return net.ErrClosed
	default:
		return call()
	}
}

func (s *socket) Close() error {
	return s.use(func() error {
		close(s.closed)
		openSockets.Add(-1)
		return syscall.Close(s.fd)
	})
}

// try repeats a call for as long as it would block.
func (s *socket) try(operation string, w *waiter, call func() (int, error)) (n int, err error) {
	runtime.Gosched() // nothing preempts a goroutine here, so a busy link would starve the others
	for pause := shortestPause; ; pause = w.sleep(pause, s.closed) {
		if w.expired() {
			return 0, &net.OpError{Op: operation, Net: "tcp", Err: os.ErrDeadlineExceeded}
		}
		switch err = s.use(func() (err error) { n, err = call(); return err }); {
		case err == nil:
			return n, nil
		case !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR):
			return 0, &net.OpError{Op: operation, Net: "tcp", Err: err}
		}
	}
}

// waiter paces one direction of a socket.
type waiter struct {
	deadline atomic.Pointer[time.Time]
	woken    chan struct{}
}

func newWaiter() waiter { return waiter{woken: make(chan struct{}, 1)} }

func (w *waiter) setDeadline(t time.Time) {
	w.deadline.Store(&t)
	w.wake()
}

func (w *waiter) expired() bool {
	deadline := w.deadline.Load()
	return deadline != nil && !deadline.IsZero() && !time.Now().Before(*deadline)
}

func (w *waiter) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// sleep returns the next pause. It ends on a multiple of this one, so that all idle sockets share one wake-up of the host.
func (w *waiter) sleep(pause time.Duration, closed <-chan struct{}) time.Duration {
	select {
	case <-time.After(pause - time.Duration(time.Now().UnixNano())%pause):
	case <-closed:
	case <-w.woken:
		return shortestPause
	}
	return min(2*pause, longestPause())
}
