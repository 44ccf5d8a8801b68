//go:build !linux

package acptest

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Only on Linux can a child that leaves its process group be found again.
func detach(*exec.Cmd) {}

// Running reports whether a process exists.
func Running(pid string) bool {
	id, _ := strconv.Atoi(pid)
	process, err := os.FindProcess(id)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}
