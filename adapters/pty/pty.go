// Package pty runs shells on pseudo-terminals: those of Unix, and ConPTY on Windows.
package pty

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/charmbracelet/x/xpty"

	"github.com/patchbay/patchbay/adapters/internal/child"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/ports"
)

const (
	// How long a shell may take to save its history and pass a hang-up on to its jobs.
	hangUpGrace = 2 * time.Second
	// A background job can keep the terminal open after its shell has gone.
	drainFor = time.Second
)

// Shells is a ports.Shells.
type Shells struct {
	// Token is kept out of every shell's environment.
	Token string
}

// Options implements ports.Shells.
func (Shells) Options() []shells.Option { return options() }

// Start implements ports.Shells.
func (s Shells) Start(option shells.Option, workdir string, size shells.Size) (ports.Shell, error) {
	device, err := xpty.NewPty(size.Cols, size.Rows)
	if err != nil {
		return nil, fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	cmd := exec.Command(option.Command)
	cmd.Dir = workdir
	// The rest would describe the terminal in which the agent was started.
	cmd.Env = child.Without(child.WithoutSecrets(os.Environ(), s.Token), "TERM", "COLORTERM", "PWD", "COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM")
	cmd.Env = append(cmd.Env, "TERM=xterm-256color", "COLORTERM=truecolor", "PWD="+workdir)
	stream, err := start(device, cmd)
	if err != nil {
		_ = device.Close()
		return nil, refusal.New(refusal.Invalid, "Cannot start %s: %v", option.Command, err)
	}
	sh := &shell{ReadWriter: stream, device: device, process: cmd.Process, exited: make(chan struct{})}
	sh.hangUp = sync.OnceFunc(func() { _, _ = stream.Close(), device.Close() })
	go func() {
		defer close(sh.exited)
		_ = xpty.WaitProcess(context.Background(), cmd) // the state says the same
		sh.code, sh.drained = child.ExitCode(cmd.ProcessState), time.AfterFunc(drainFor, sh.hangUp)
	}()
	return sh, nil
}

type shell struct {
	io.ReadWriter
	device  xpty.Pty
	process *os.Process
	hangUp  func()

	exited  chan struct{} // once it is closed, the fields below are set
	code    int
	drained *time.Timer
}

func (s *shell) PID() int { return s.process.Pid }

func (s *shell) Resize(size shells.Size) error { return s.device.Resize(size.Cols, size.Rows) }

func (s *shell) Wait() int {
	<-s.exited
	return s.code
}

func (s *shell) Close() {
	signalHangUp(s.process)
	s.hangUp()
	select {
	case <-s.exited:
	case <-time.After(hangUpGrace):
		child.KillGroup(s.process)
		<-s.exited
	}
	s.drained.Stop()
}
