package child

import (
	"context"
	"os/exec"
	"syscall"
)

// InShell runs a line in the system's shell. It writes the command line
// itself, because cmd.exe does not read the quoting that os/exec adds.
func InShell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /D /S /C "` + line + `"`}
	return cmd
}
