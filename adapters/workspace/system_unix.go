//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// Without it, opening a named pipe would wait for its other end.
const noWaiting = syscall.O_NONBLOCK

// keepOwner does what the agent's user may: without root, that is at most the group.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}
