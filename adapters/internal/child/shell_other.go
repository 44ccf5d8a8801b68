//go:build !windows

package child

import (
	"context"
	"os/exec"
)

// InShell runs a line in the system's shell.
func InShell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", "-c", line)
}
