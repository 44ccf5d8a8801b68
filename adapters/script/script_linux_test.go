package script

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// family starts one process in the script's group and one that leaves it, as a daemon or timeout(1) does.
const family = `
sh -c 'echo $$ >member; exec sleep 60' >/dev/null 2>&1 &
setsid sh -c 'echo $$ >apart; exec sleep 60' >/dev/null 2>&1 &
until [ -s member ] && [ -s apart ]; do sleep 0.01; done
`

func TestScriptDiesWithAKilledAgent(t *testing.T) {
	const variable = "SCRIPT_TEST_WORKDIR"
	if dir := os.Getenv(variable); dir != "" {
		_, err := Shell{}.Run(t.Context(), family+"wait", dir, 100)
		t.Fatalf("got %v, want to be killed first", err)
	}
	dir := t.TempDir()
	agent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	agent.Env = append(os.Environ(), variable+"="+dir)
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	member, apart := started(t, dir, "member"), started(t, dir, "apart")
	_ = agent.Process.Kill()
	_ = agent.Wait()
	eventually(t, "both processes to end", func() bool { return !runs(member) && !runs(apart) })
}

func TestScriptThatIsStoppedLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _, _ = Shell{}.Run(ctx, family+"wait", dir, 100) }()
	member, apart := started(t, dir, "member"), started(t, dir, "apart")
	stop()
	eventually(t, "both processes to end", func() bool { return !runs(member) && !runs(apart) })
}

func TestScriptThatEndsByItselfLeavesOnlyItsDaemon(t *testing.T) {
	dir := t.TempDir()
	if output, err := (Shell{}).Run(t.Context(), family, dir, 100); err != nil {
		t.Fatal(err, output)
	}
	member, apart := started(t, dir, "member"), started(t, dir, "apart")
	eventually(t, "the group's member to end", func() bool { return !runs(member) })
	if !runs(apart) {
		t.Error("got the daemon killed, want it spared")
	}
}

// started waits for a process to write its pid, and kills it when the test ends.
func started(t *testing.T, dir, name string) (pid int) {
	t.Helper()
	eventually(t, name+" to start", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	t.Cleanup(func() {
		if runs(pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return pid
}

func runs(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
