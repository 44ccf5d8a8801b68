package agent_test

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
)

func TestThinkingAndToolCallsReachEveryView(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	const script = `think hm; say looking;` +
		`update {"sessionUpdate":"tool_call","toolCallId":"1","title":"run","kind":"execute","rawInput":{"command":"ls"}};` +
		`update {"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed","rawOutput":"a.txt"};` +
		`say found`
	run := g.chat("r", "", script)

	var deltas []string
	for _, e := range run.events[1:] {
		deltas = append(deltas, e.Type+" "+e.Text+e.Name)
	}
	equal(t, deltas, []string{"thinking hm", "token looking", "tool_call Bash", "tool_result Bash", "token found", "token "})
	equal(t, run.entries[1:], []entry{
		{"thinking", "hm"}, {"assistant", "looking"}, {"tool_call", `{"command":"ls"}`}, {"tool_result", "a.txt"}, {"assistant", "found"},
	})
	equal(t, g.history(run.conversation)[1:], []string{"r assistant: lookingBash", "r toolResult: a.txt", "r assistant: found"})
}

func TestStopKeepsTheAnswerSoFarAndTheSession(t *testing.T) {
	g, m := setUp(t, acptest.Forgetful)
	m.start()
	g.submit("r1", "", "say half; hang")
	conversation := g.says("r1", "half").conversation
	g.cancel("r1", conversation)
	g.ends("r1", "cancelled")
	equal(t, g.history(conversation)[1:], []string{"r1 assistant: half"})
	equal(t, g.chat("r2", conversation, "recall").text, "heard: say half; hang\n")
}

func TestSignedOutEngineFailsTheRunAndKeepsThePrompt(t *testing.T) {
	g, m := setUp(t, acptest.SignedOut)
	m.start()
	g.submit("r", "", "say hi")
	run := g.ends("r", "failed")
	message := run.terminal.GetErrorMessage()
	contains(t, message, "run /login first", true)
	equal(t, g.history(run.conversation), []string{"r user: say hi", "r assistant: Request failed: " + message})
}

func TestEngineThatDiesDuringAnApprovalClosesItAndLeavesNoChild(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	g.submit("r", "", "pid; spawn;"+ask("1", "ls"))
	conversation, _ := g.approval("r", 0)
	pids := strings.Fields(g.says("r", " ").text)
	equal(t, len(pids), 2)
	pid, err := strconv.Atoi(pids[0])
	equal(t, err, nil)
	engine, err := os.FindProcess(pid)
	equal(t, err, nil)
	equal(t, engine.Kill(), nil)

	contains(t, g.ends("r", "failed").terminal.GetErrorMessage(), "loads stopped", true)
	equal(t, g.decide(conversation, "1", "approve").GetErrorCode(), "not_found")
	eventually(t, "the engine's child to die", func() bool { return !slices.ContainsFunc(pids, acptest.Running) })
}

func TestApprovalIsClosedAfterTheAgentIsKilled(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	kill := m.spawn()
	g.submit("r", "", ask("1", "ls"))
	conversation, _ := g.approval("r", 0)
	m.restart(g, kill)
	equal(t, g.ends("r", "failed").entries[1:], []entry{
		{"tool_call", `{"command":"ls"}`}, {"tool_result", "The run ended before this call was approved."},
	})
	equal(t, g.decide(conversation, "1", "approve").GetErrorCode(), "not_found")
}

func TestHistoryOpensAfterToolArgumentsThatAreNotUTF8(t *testing.T) {
	g, m := setUp(t)
	m.start(withEngine(func(_ context.Context, _ ports.Question, audience ports.Audience) error {
		audience.Hear(transcript.Event{Call: &transcript.Call{ID: "1", Name: "Read", Arguments: []byte("{\"path\":\"caf\xe9\"}")}})
		return nil
	}))
	conversation := g.chat("r", "", "go").conversation
	reply := g.request(`history_get{conversation_id:%q}`, conversation)
	contains(t, reply.GetHistoryGetResp().GetMessagesJson(), "\"caf\uFFFD\"", true)
}
