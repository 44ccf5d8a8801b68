// Package script runs the shell scripts of scheduled tasks.
package script

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/child"
)

// How long a script may take to leave once it is asked to, or a child of it may hold its output.
const exitGrace = 2 * time.Second

// Shell is a ports.Scripts.
type Shell struct {
	// Token is kept out of every script's environment.
	Token string
}

// Run implements ports.Scripts.
func (s Shell) Run(ctx context.Context, script, workdir string, maxBytes int) (string, error) {
	cmd := child.InShell(ctx, script)
	if bash, err := exec.LookPath("bash"); err == nil && runtime.GOOS != "windows" {
		cmd = exec.CommandContext(ctx, bash, "-c", script)
	}
	output := &child.Tail{MaxBytes: maxBytes}
	cmd.Dir, cmd.Env = workdir, append(child.WithoutSecrets(os.Environ(), s.Token), "PWD="+workdir)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, exitGrace
	child.Detach(cmd)
	tree, err := child.StartTree(cmd)
	if err != nil {
		return "", fmt.Errorf("cannot start %s: %w", cmd.Args[0], err)
	}
	_ = cmd.Wait() // the state says the same
	if ctx.Err() != nil {
		tree.Kill()
		return output.Last(maxBytes).Text, context.Cause(ctx)
	}
	// A script may be there to start a daemon.
	tree.Dismiss()
	if code := child.ExitCode(cmd.ProcessState); code != 0 {
		err = fmt.Errorf("the command exited with code %d", code)
	}
	return output.Last(maxBytes).Text, err
}
