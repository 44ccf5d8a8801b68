package main

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/patchbay/patchbay/proto/pb"
)

func TestAGatewayThatCannotWriteRefusesAndThenRecovers(t *testing.T) {
	t.Parallel()
	p := serve(t, t.TempDir())
	limitFiles := func(bytes uint64) {
		if err := unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	a := connectAgent(t, p.address())
	var v viewer
	v.connect(t, p.address())
	a.say("run", 1)
	a.serveUntil(isAck)

	limitFiles(0)
	a.say("run", 2)
	p.await("cannot write the journal")
	v.submit("key")
	if got := v.answer(); !strings.HasPrefix(got.GetLocalError().GetMessage(), "journal unavailable") || v.tokens != 1 {
		t.Fatalf("got %v after %d tokens, want a refusal after 1", got, v.tokens)
	}
	var late viewer
	if late.connect(t, p.address()); late.tokens != 1 {
		t.Fatalf("a late viewer has %d tokens, want 1", late.tokens)
	}

	limitFiles(unix.RLIM_INFINITY)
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
