//go:build unix

package socket

import "syscall"

// attempt writes what a socket takes without waiting.
type attempt struct {
	data    []byte
	written int
	// call is kept so that a write allocates nothing.
	call func(fd uintptr) bool
}

// write leaves errors for the ordinary write of the rest to find.
func (a *attempt) write(socket syscall.RawConn, data []byte) int {
	if a.call == nil {
		a.call = func(fd uintptr) bool {
			a.written, _ = syscall.Write(int(fd), a.data)
			return true
		}
	}
	a.data, a.written = data, 0
	_ = socket.Write(a.call)
	a.data = nil
	return max(a.written, 0)
}
