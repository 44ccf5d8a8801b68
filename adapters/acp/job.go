package acp

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/child"
	"github.com/patchbay/patchbay/domain/processes"
	"github.com/patchbay/patchbay/domain/transcript"
)

const (
	// How long a command may take to leave by itself once it is asked to.
	stopGrace       = 3 * time.Second
	maxCommandBytes = 2000
)

// job is a command that an engine has the agent run. It is a ports.Process.
type job struct {
	about   processes.Process
	process *os.Process
	mark    string
	kill    func()
	output  *child.Tail

	exited chan struct{} // once it is closed, code is set
	code   int
	// over never goes back: the system may then give the group's number to a stranger.
	over atomic.Bool
}

func startJob(command string, args []string, workdir string, environ []string) (*job, error) {
	cmd := exec.Command(command, args...)
	// Engines differ in whether they send a program with its arguments or a line for a shell.
	if len(args) == 0 {
		cmd = child.InShell(context.Background(), command) // the job is ended with its whole tree
	} else {
		command = shellLine(append([]string{command}, args...))
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = workdir, slices.Concat(environ, []string{"PWD=" + workdir}), writer, writer
	tree, err := child.StartTree(cmd)
	if err != nil {
		_ = reader.Close()
		return nil, err
	}
	j := &job{
		about:   processes.Process{Command: transcript.Cut(command, maxCommandBytes), Workdir: workdir, PID: cmd.Process.Pid, StartedAt: time.Now()},
		process: cmd.Process, mark: tree.Mark, output: &child.Tail{MaxBytes: processes.MaxLogBytes}, exited: make(chan struct{}),
	}
	drained := make(chan struct{})
	// What the command put in the background may go on writing after it has exited.
	awaitOutput := func() {
		select {
		case <-drained:
		case <-time.After(200 * time.Millisecond):
		}
	}
	j.kill = sync.OnceFunc(func() {
		tree.Kill()
		<-j.exited
		j.over.Store(true)
		awaitOutput()
		_ = reader.Close()
	})
	go func() {
		defer close(drained)
		_, _ = reader.WriteTo(j.output)
	}()
	go func() {
		_ = cmd.Wait() // the state says the same
		j.code = child.ExitCode(cmd.ProcessState)
		awaitOutput()
		close(j.exited)
		if !j.running() {
			j.kill() // now, while the group's number is still its own
		}
	}()
	return j, nil
}

func (j *job) exitCode() *int {
	select {
	case <-j.exited:
		return &j.code
	default:
		return nil
	}
}

// running also holds while something that the command put in the background runs.
func (j *job) running() bool {
	if !j.over.Load() && j.exitCode() != nil && !groupRuns(j.process) && len(marked(j.mark, nil)) == 0 {
		j.over.Store(true)
	}
	return !j.over.Load()
}

func (j *job) Describe() processes.Process {
	about := j.about
	if !j.running() {
		about.FinishedAt, about.ExitCode = time.Now(), j.exitCode()
	}
	return about
}

func (j *job) Log(maxBytes int) (processes.Log, error) { return j.output.Last(maxBytes), nil }

func (j *job) Stop() {
	if j.running() {
		child.StopGroup(j.process)
		leavesInTime(j.running)
	}
	j.kill()
}

// leavesInTime polls, because not all of what it waits for are the agent's children.
func leavesInTime(running func() bool) bool {
	for deadline := time.Now().Add(stopGrace); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if !running() {
			return true
		}
	}
	return false
}
