//go:build !unix

package socket

import "syscall"

// attempt writes nothing where a write cannot be told not to wait.
type attempt struct{}

func (*attempt) write(syscall.RawConn, []byte) int { return 0 }
