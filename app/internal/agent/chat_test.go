package agent_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestPromptIsAnsweredAndKept(t *testing.T) {
	g, m := setUp(t)
	m.start()
	open := g.addEndpoint()
	const script = "think private; count 200; gate; say end"
	g.submit("r", "", script)
	run := g.says("r", " 200 ")
	equal(t, g.history(run.conversation), []string{"r user: " + script, "r assistant: " + porttest.Counted(200)})
	open()

	run = g.ends("r", "completed")
	equal(t, run.entries, []entry{{"user", script}, {"thinking", "private"}, {"assistant", porttest.Counted(200) + "end"}})
	equal(t, []any{run.events[0].Type, run.events[0].MessageRef.GetMessageId(), run.repeats}, []any{"user_message", run.events[0].MessageID, 0})
	var steps []string
	g.with(func() {
		for _, e := range g.heard {
			if sync := e.GetHistorySync(); sync != nil {
				steps = append(steps, fmt.Sprint("saved ", sync.GetConversation().GetMessageCount()))
			} else if e.GetChatControl() != nil {
				steps = append(steps, e.GetChatControl().GetType())
			}
		}
	})
	equal(t, steps, []string{"delivered", "claimed", "saved 1", "started", "saved 2"})
	g.awaitEnvelope("a finished run", func(e *pb.AgentEnvelope) bool { return len(e.GetRuntimeStatus().GetFinishedRuns()) == 1 })
	equal(t, m.logged("private"), false)
}

func TestPromptThatCannotStartSaysWhy(t *testing.T) {
	g, m := setUp(t)
	m.start()
	g.submit("bare", "", "say hi")
	contains(t, g.control("bare", "failed").GetMessage(), "--engine NAME=COMMAND", true)
	g.addEndpoint()
	for runID, c := range map[string]struct{ conversation, script, more, want string }{
		"empty":   {"", " ", "", "empty"},
		"long":    {"", strings.Repeat("x", 1<<20+1), "", "over 1 MiB"},
		"unknown": {"invented", "say hi", "", "conversation not found"},
		"model":   {"", "say hi", `selected_model{custom_provider_id:"local" model:"other"}`, "no active model"},
		"outside": {"", "say hi", fmt.Sprintf("workdir:%q", filepath.Dir(m.config.Roots[0])), "cannot work in"},
		"data":    {"", "say hi", fmt.Sprintf("workdir:%q", m.config.DataDir), "cannot work in"},
		"files":   {"", "say hi", `uploaded_files{file_name:"a"}`, "not among this agent's uploads"},
	} {
		g.submit(runID, c.conversation, c.script, c.more)
		contains(t, g.control(runID, "failed").GetMessage(), c.want, true)
	}
	g.send("odd", `chat_command{type:"chat.dance"}`)
	equal(t, g.control("odd", "failed").GetErrorCode(), "unsupported_chat_command")

	g.cancel("overtaken", "")
	g.submit("overtaken", "", "say hi")
	g.control("overtaken", "cancelled")
	g.chat("good", "", "say hi")
	equal(t, g.request(`history_list{}`).GetHistoryListResp().GetTotalCount(), 1)
}

func ask(id, command string) string {
	return fmt.Sprintf(`ask {"toolCallId":%q,"kind":"execute","rawInput":{"command":%q}};`, id, command)
}

func TestApprovalsAreSettledByTheFirstAnswer(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	g.submit("r", "", ask("1", "rm -r build")+ask("2", "ls")+ask("3", "pwd")+ask("4", "date"))
	conversation, call := g.approval("r", 0)
	equal(t, []any{call.Name, call.Arguments["__toolApprovalSummary"]}, []any{"Bash", "rm -r build"})
	equal(t, time.Until(time.UnixMilli(int64(call.Arguments["__toolApprovalDeadlineAt"].(float64)))) > 7*24*time.Hour, true)
	equal(t, g.decide(conversation, "1", "maybe").GetErrorCode(), "invalid_payload")
	equal(t, g.decide(conversation, "1", "deny").GetAccepted(), true)
	equal(t, g.decide(conversation, "1", "approve").GetErrorCode(), "not_found")
	g.approval("r", 1)
	g.decide(conversation, "2", "approve")
	g.approval("r", 2)
	g.decide(conversation, "3", "approve_session")

	run := g.ends("r", "completed")
	equal(t, run.text, "[reject_once][allow_once][allow_once][allow_once]")
	var results []string
	for _, e := range run.events {
		if e.Type == "tool_result" {
			results = append(results, fmt.Sprint(e.ID, " ", e.IsError))
		}
	}
	equal(t, results, []string{"1 true", "2 false", "3 false", "4 false"})
	contains(t, g.request(`history_get{conversation_id:%q}`, conversation).String(), "__toolApproval", false)

	equal(t, g.chat("same", conversation, ask("5", "ls")).text, "[allow_once]")
	g.submit("elsewhere", "", ask("1", "ls"))
	g.approval("elsewhere", 0)
}

func TestStopWorksWhileAnApprovalIsOpen(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	g.submit("r", "", "say before;"+ask("1", "ls")+"say after")
	conversation, _ := g.approval("r", 0)
	g.cancel("r", conversation)
	equal(t, g.ends("r", "cancelled").text, "before")
	equal(t, g.decide(conversation, "1", "approve").GetErrorCode(), "not_found")
	equal(t, g.history(conversation)[1:], []string{"r assistant: beforeBash", "r toolResult: The run ended before this call was approved."})

	g.submit("next", conversation, ask("2", "ls"))
	g.approval("next", 0)
	g.cancel("r", conversation) // a repeat, which must not stop the next run
	g.submit("barrier", "", " ")
	g.control("barrier", "failed")
	g.decide(conversation, "2", "approve")
	g.ends("next", "completed")
}

func TestCrashFailsTheRunAndTheConversationGoesOn(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	g.submit("r1", "", "say half; crash out of memory")
	run := g.ends("r1", "failed")
	equal(t, []string{run.text, run.terminal.GetErrorMessage()}, []string{"half", "loads stopped (exit status 3):\nout of memory"})
	contains(t, g.chat("r2", run.conversation, "recall").text, "<assistant>\nhalf\n", true)
}

func TestSessionIsLoadedAfterARestartAndLeftByAnEdit(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	stop := m.start()
	conversation := g.chat("r1", "", "say kept").conversation
	m.restart(g, stop)
	second := g.chat("r2", conversation, "recall; say dropped")
	equal(t, second.text, "heard: say kept\ndropped")

	ref := second.events[0].MessageRef
	prefix := g.request(`history_prefix{conversation_id:%q base_message_ref{%v}}`, conversation, ref).GetHistoryPrefixResp()
	equal(t, g.messages(prefix.GetMessagesJson()), []string{"r1 user: say kept", "r1 assistant: kept"})
	g.edit("r3", conversation, "recall", ref)
	third := g.ends("r3", "completed")
	equal(t, third.events[0].Reason, "edit_resend")
	contains(t, third.text, "say kept", true)
	contains(t, third.text, "dropped", false)
	equal(t, g.history(conversation), []string{"r1 user: say kept", "r1 assistant: kept", "r3 user: recall", "r3 assistant: " + third.text})

	g.edit("r4", conversation, "say stale", ref)
	contains(t, g.control("r4", "failed").GetMessage(), "base_message_ref did not match", true)
}

func withEngine(engine memory.ScriptedEngine) fx.Option {
	return fx.Decorate(func() map[settings.Engine]ports.ChatEngine {
		return map[settings.Engine]ports.ChatEngine{settings.ACP: engine, settings.OpenAI: engine}
	})
}

func TestEndlessAnswerIsStoppedAtTheLimit(t *testing.T) {
	g, m := setUp(t)
	store := memory.NewAgentStore()
	m.start(
		fx.Decorate(func() (ports.HistoryStore, ports.SettingsStore, ports.Workspace) {
			return store, store, memory.Workspace{Root: "/w"}
		}),
		withEngine(func(ctx context.Context, _ ports.Question, audience ports.Audience) error {
			for piece := strings.Repeat("x", 64<<10); ctx.Err() == nil; {
				audience.Hear(transcript.Event{Text: piece})
			}
			return ctx.Err()
		}))
	g.submit("r", "", "go")
	run := g.ends("r", "failed")
	contains(t, run.terminal.GetErrorMessage(), "limit of 8 MiB", true)
	equal(t, len(run.text), transcript.MaxAnswerBytes)
}

type fullDisk struct{ ports.HistoryStore }

func (d fullDisk) Append(ctx context.Context, runID string, events []transcript.Event) error {
	if slices.ContainsFunc(events, func(e transcript.Event) bool { return e.Text == "lost" }) {
		return errors.New("disk full")
	}
	return d.HistoryStore.Append(ctx, runID, events)
}

func TestWhatCannotBeSavedIsNotShown(t *testing.T) {
	g, m := setUp(t)
	m.start(fx.Decorate(func(store ports.HistoryStore) ports.HistoryStore { return fullDisk{store} }))
	open := g.addEndpoint()
	g.submit("r", "", "say saved; gate; say lost; hang")
	g.says("r", "saved")
	open()
	run := g.ends("r", "failed")
	equal(t, []string{run.text, run.terminal.GetErrorCode()}, []string{"saved", "history_persist_failed"})
	contains(t, fmt.Sprint(run.events), "lost", false)
	equal(t, m.logged("disk full"), true)
}

func TestRunsBeyondTheLimitAreRefused(t *testing.T) {
	g, m := setUp(t)
	m.start()
	g.addEndpoint()
	for i := range 17 {
		g.submit(fmt.Sprint(i), "", "say on; hang")
	}
	g.says("15", "on")
	contains(t, g.control("16", "failed").GetMessage(), "already running 16", true)
}
