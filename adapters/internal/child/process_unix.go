//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach gives cmd a session of its own. It then has no terminal to ask for a
// password on, and cancelling it also ends the programs that it started.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

// KillGroup kills a process that leads a group, and the rest of that group.
func KillGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// ExitCode counts as a shell does: 128 and its number for a signal.
func ExitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// StopGroup asks a process that leads a group, and the rest of that group, to leave.
func StopGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

// GroupExists reports whether a process's group has a member left, zombies included.
func GroupExists(leader *os.Process) bool { return syscall.Kill(-leader.Pid, 0) == nil }
