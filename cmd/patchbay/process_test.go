package main

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
)

const (
	asProduct = "RUN_TEST_BINARY_AS_PATCHBAY"
	patience  = 30 * time.Second
	token     = "a-token-for-tests"
)

func TestMain(m *testing.M) {
	acptest.Main()
	if os.Getenv(asProduct) != "" {
		main()
		return
	}
	m.Run()
}

// process is the product, running with an empty home folder and no engines on its PATH.
// It is the test binary, unless PATCHBAY_BINARY names a built one.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func launch(t *testing.T, home string, env []string, args ...string) *process {
	t.Helper()
	return launchWithInput(t, home, nil, env, args...)
}

func launchWithInput(t *testing.T, home string, stdin io.Reader, env []string, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return launchProgram(t, cmp.Or(os.Getenv("PATCHBAY_BINARY"), self), home, stdin, env, args...)
}

func launchProgram(t *testing.T, program, home string, stdin io.Reader, env []string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Env = append([]string{asProduct + "=1", "HOME=" + home, "GORACE=atexit_sleep_ms=0"}, env...)
	p.cmd.Dir, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = t.TempDir(), stdin, p, p
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.kill(); t.Failed() || strings.Contains(p.text(), "DATA RACE") {
			t.Errorf("output of patchbay %v:\n%s", args, p.text())
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *process) exitCode() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatal("the process is still running")
	}
	return p.cmd.ProcessState.ExitCode()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// await returns the groups of the first match of pattern in the output.
func (p *process) await(pattern string) (groups []string) {
	p.t.Helper()
	eventually(p.t, pattern, func() bool {
		groups = regexp.MustCompile(pattern).FindStringSubmatch(p.text())
		return groups != nil
	})
	return groups[1:]
}

func (p *process) address() string {
	p.t.Helper()
	return p.await(`gateway listening" address=(\S+)\n`)[0]
}

func get(t *testing.T, url, bearer string) (status int, body string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
