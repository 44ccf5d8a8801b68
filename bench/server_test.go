package bench

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	token    = "the-token-of-the-benchmarks"
	patience = time.Minute
)

func TestMain(m *testing.M) {
	if os.Getenv(asCentrifuge) != "" {
		serveCentrifuge()
	}
	m.Run()
}

// server is a process under measurement.
type server struct {
	b       *testing.B
	cmd     *exec.Cmd
	address string
	// started is how long it took to listen.
	started time.Duration
}

var listening = regexp.MustCompile(`gateway listening" address=(\S+)`)

func launch(b *testing.B, cmd *exec.Cmd) *server {
	b.Helper()
	log, err := cmd.StderrPipe()
	check(b, err)
	began := time.Now()
	check(b, cmd.Start())
	s := &server{b: b, cmd: cmd}
	b.Cleanup(s.kill)
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			s.address, s.started = found[1], time.Since(began)
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return s
		}
	}
	b.Fatalf("the server did not start: %s", said)
	return nil
}

func (s *server) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

// cpu is the time that the process has run so far.
func (s *server) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.cmd.Process.Pid))
	for _, path := range threads {
		var ran time.Duration
		text, _ := os.ReadFile(path) // the thread may have ended
		_, _ = fmt.Sscan(string(text), &ran)
		total += ran
	}
	if total == 0 {
		s.b.Fatal("the process has no CPU time in /proc")
	}
	return total
}

func (s *server) residentKiB() (kib float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	check(s.b, err)
	_, figure, _ := strings.Cut(string(status), "VmRSS:")
	_, err = fmt.Sscan(figure, &kib)
	check(s.b, err)
	return kib
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func await(b *testing.B, what string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) || b.Failed() {
			b.Fatalf("gave up waiting for %s", what)
		}
	}
}
