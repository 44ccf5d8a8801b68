//go:build !unix

package child

import (
	"os"
	"os/exec"
)

// Detach does nothing here: cancelling cmd ends only cmd.
func Detach(*exec.Cmd) {}

// KillGroup kills only the process here.
func KillGroup(leader *os.Process) { _ = leader.Kill() }

// ExitCode is -1 if it is not known.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }

// StopGroup has no gentler way here than KillGroup.
func StopGroup(leader *os.Process) { KillGroup(leader) }

// GroupExists is false here, where there are no groups.
func GroupExists(*os.Process) bool { return false }
