package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/patchbay/patchbay/proto/pb"
)

const inNamespace = "TEST_HAS_ITS_OWN_MOUNTS"

func TestAGatewayThatCannotWriteRefusesAndThenRecovers(t *testing.T) {
	t.Parallel()
	p := serve(t, t.TempDir())
	limitFiles := func(bytes uint64) func() {
		return func() {
			must(t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
		}
	}
	refusesAndRecovers(t, p, "disk I/O error", limitFiles(0), limitFiles(unix.RLIM_INFINITY))
}

func TestAGatewayOnAFullDiskRefusesAndThenRecovers(t *testing.T) {
	t.Parallel()
	if os.Getenv(inNamespace) == "" {
		runWithOwnMounts(t)
		return
	}
	const diskBytes = 2 << 20
	home := t.TempDir()
	if err := unix.Mount("disk", home, "tmpfs", 0, fmt.Sprint("size=", diskBytes)); err != nil {
		t.Skipf("cannot mount a small disk: %v", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(home, unix.MNT_DETACH) })
	ballast := filepath.Join(home, "ballast")
	fill := func() {
		if err := os.WriteFile(ballast, make([]byte, diskBytes), 0o600); !errors.Is(err, unix.ENOSPC) {
			t.Fatalf("got %v, want a full disk", err)
		}
	}
	p := serve(t, home)
	refusesAndRecovers(t, p, "disk is full", fill, func() { must(t, os.Remove(ballast)) })

	// Killed on a full disk, it comes back with all that it had.
	fill()
	p.kill()
	p = serve(t, home)
	var v viewer
	if v.connect(t, p.address()); v.tokens != 2 {
		t.Errorf("%d tokens after a start on a full disk, want 2", v.tokens)
	}
}

// runWithOwnMounts runs the test again, in namespaces where it may mount and nobody else sees it.
func runWithOwnMounts(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), inNamespace+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, Unshareflags: unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch output, err := cmd.CombinedOutput(); {
	case cmd.ProcessState == nil, err == nil && bytes.Contains(output, []byte("--- SKIP")):
		t.Skipf("this system lets no test mount a disk: %v %s", err, output)
	case err != nil:
		t.Fatalf("%v: %s", err, output)
	}
}

func refusesAndRecovers(t *testing.T, p *process, cause string, fail, mend func()) {
	a := connectAgent(t, p.address())
	var v viewer
	v.connect(t, p.address())
	a.say("run", 1)
	a.serveUntil(isAck)

	fail()
	a.say("run", 2)
	p.await("cannot write the journal")
	v.submit("key")
	if got := v.answer().GetLocalError().GetMessage(); !strings.HasPrefix(got, "journal unavailable") || !strings.Contains(got, cause) || v.tokens != 1 {
		t.Fatalf("got %q after %d tokens, want a refusal for %q after 1", got, v.tokens, cause)
	}
	var late viewer
	if late.connect(t, p.address()); late.tokens != 1 {
		t.Fatalf("a late viewer has %d tokens, want 1", late.tokens)
	}

	if status, body := get(t, "http://"+p.address()+"/readyz", ""); status != http.StatusServiceUnavailable {
		t.Fatalf("got %d %s, want a gateway that is not ready", status, body)
	}
	if status, body := get(t, "http://"+p.address()+"/api/agents", token); status != http.StatusOK || !strings.Contains(body, agentID) {
		t.Fatalf("got %d %s, want the list of agents", status, body)
	}

	mend()
	if e := a.serveUntil(func(e *pb.GatewayEnvelope) bool { return isAck(e) || isCommand(e) }); e != nil {
		t.Fatalf("the agent got %v, want its link closed so that it resends", e)
	}
	a = connectAgent(t, p.address())
	a.say("run", 2)
	v.submit("key")
	runID := a.serveUntil(isCommand).GetRequestId()
	if got := v.answer().GetChatAccepted(); got.GetRunId() != runID || got.GetDeduped() {
		t.Errorf("got %v, want the new run %s", got, runID)
	}
	if late.connect(t, p.address()); late.tokens != 2 {
		t.Errorf("%d tokens in the end, want 2", late.tokens)
	}
}
