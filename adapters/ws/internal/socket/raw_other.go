//go:build !linux

package socket

import (
	"io"
	"net"
)

// rawSocket is never made here: only Linux keeps its system calls stable.
type rawSocket struct {
	io.Reader
	attempt func([]byte) int
}

func rawSocketOf(net.Conn) *rawSocket { return nil }
