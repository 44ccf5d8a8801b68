package acp

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/child"
)

const (
	maxStderrBytes = 2000
	// How long an engine may take to save its session and leave by itself.
	exitGrace = time.Second
)

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// process is a running engine. When it exits, so do its descendants.
type process struct {
	stdin  input
	stdout *os.File
	kill   func()
	mark   string

	exited chan struct{} // closed once the tree is gone; then the fields below are set
	status string
	stderr child.Tail
}

func startProcess(argv []string, workdir string, environ []string) (*process, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = workdir, append(environ, "PWD="+workdir)
	p := &process{exited: make(chan struct{}), stderr: child.Tail{MaxBytes: maxStderrBytes}}
	// Pipes of our own, because Wait would close StdoutPipe with lines unread.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()
	p.stdout, cmd.Stdout = stdout, childOut
	// A descendant may keep stderr open after the engine has gone.
	cmd.Stderr, cmd.WaitDelay = &p.stderr, 200*time.Millisecond
	var tree child.Tree
	if p.stdin.WriteCloser, err = cmd.StdinPipe(); err == nil {
		tree, err = child.StartTree(cmd)
	}
	if err != nil {
		_ = stdout.Close()
		return nil, err
	}
	p.kill, p.mark = sync.OnceFunc(tree.Kill), tree.Mark
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the state says the same
		p.status = cmd.ProcessState.String()
		p.kill()
	}()
	return p, nil
}

// stop asks the engine to leave, kills it after grace, and waits.
func (p *process) stop(grace time.Duration) {
	_ = p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.kill()
		<-p.exited
	}
	_ = p.stdout.Close()
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// lastWords is the end of the engine's standard error.
func (p *process) lastWords() string {
	return strings.TrimSpace(terminalCodes.ReplaceAllString(p.stderr.Last(maxStderrBytes).Text, ""))
}

// input notes a failed write, which means that the engine has gone.
type input struct {
	io.WriteCloser
	broken atomic.Bool
}

func (i *input) Write(data []byte) (int, error) {
	n, err := i.WriteCloser.Write(data)
	if err != nil {
		i.broken.Store(true)
	}
	return n, err
}
