package socket

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// maxUnseenReads is how many reads in a row may find input waiting before the scheduler is told of
// one. Its monitor must be awake to take the processor from a reader whose peer never pauses.
const maxUnseenReads = 16

// rawSocket reads and writes without telling Go's scheduler, which is sound since neither call
// can block. Telling it wakes its monitor thread: a fifth of what a small request costs a quiet gateway.
type rawSocket struct {
	plain *net.TCPConn
	conn  syscall.RawConn
	out   transfer // owned by the writer

	// Owned by the reader.
	in     transfer
	unseen int
}

// transfer is one direction's system call.
type transfer struct {
	number uintptr
	data   []byte
	done   int
	errno  syscall.Errno
	// call is kept so that a transfer allocates nothing.
	call func(fd uintptr) (finished bool)
}

// rawSocketOf returns nil for a connection that has a layer over its socket, such as TLS.
func rawSocketOf(c net.Conn) *rawSocket {
	plain, ok := c.(*net.TCPConn)
	if !ok {
		return nil
	}
	conn, err := plain.SyscallConn()
	if err != nil {
		return nil
	}
	s := &rawSocket{plain: plain, conn: conn, in: transfer{number: syscall.SYS_READ}, out: transfer{number: syscall.SYS_WRITE}}
	s.in.call = func(fd uintptr) bool {
		if s.in.try(fd) == syscall.EAGAIN {
			s.unseen = 0
		}
		return s.in.errno != syscall.EAGAIN
	}
	s.out.call = func(fd uintptr) bool {
		_ = s.out.try(fd)
		return true
	}
	return s
}

func (t *transfer) try(fd uintptr) syscall.Errno {
	for t.errno = syscall.EINTR; t.errno == syscall.EINTR; {
		var n uintptr
		n, _, t.errno = syscall.RawSyscall(t.number, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.data))), uintptr(len(t.data)))
		t.done = max(int(n), 0)
	}
	return t.errno
}

// Read waits for input as the connection's own does, deadline included.
func (s *rawSocket) Read(p []byte) (int, error) {
	if s.unseen++; s.unseen > maxUnseenReads {
		s.unseen = 0
		return s.plain.Read(p)
	}
	s.in.data = p
	err := s.conn.Read(s.in.call)
	s.in.data = nil
	switch {
	case err != nil:
		return 0, err
	case s.in.errno != 0:
		return 0, os.NewSyscallError("read", s.in.errno)
	case s.in.done == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return s.in.done, nil
}

// attempt writes what the socket takes without waiting. It leaves errors for the ordinary write of the rest to find.
func (s *rawSocket) attempt(p []byte) (written int) {
	s.out.data, s.out.done = p, 0
	_ = s.conn.Write(s.out.call)
	s.out.data = nil
	return s.out.done
}
