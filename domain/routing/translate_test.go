package routing_test

import (
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
)

func TestConversationsEventsBecomeOneNumberedRun(t *testing.T) {
	w := newWorld(t)
	c := w.join().watch()
	w.conversation().begin("R").event("R", `{"type":"thinking","text":"hm"}`).say("R", "", "a").
		event("R", `{"type":"token","text":"summary","checkpoint":{}}`).event("R", `{"type":"novelty"}`).
		event("R", toolCall).event("R", toolCall).event("R", toolResult).event("R", toolStatus).event("R", `{"type":"hosted_search"}`).complete("R", "ab")
	frames := c.got("session.message user hi", "agent lifecycle start", "sessions.changed start", "agent thinking +hm", "agent assistant +a", "chat +a",
		"session.tool tool start", "session.tool tool update", "session.tool tool result", "agent tool_status", "agent hosted_search",
		"agent lifecycle end", "chat +b", "chat final ab", "sessions.changed end", "session.message assistant ab")
	w.equal("call", member(t, frames[6], "data"), `{"phase":"start","toolCallId":"t1","name":"Bash","args":{"command":"ls"}}`)
	w.equal("result", member(t, frames[8], "data"), `{"phase":"result","toolCallId":"t1","name":"Bash","result":{"content":"a.txt","details":{"code":0}},"isError":false}`)
	w.equal("id and seqs", []any{frames[1].body.RunID, frames[1].body.Seq, frames[10].body.Seq}, []any{"key-R", 1, 8})
}

func TestRunFromAnotherLinkShowsItsOwnID(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.conversation().submitTo(runs.Audience{}, "R").control("R", "started")
	body := c.got("agent lifecycle start")[0].body
	w.equal("origin", body.RunID+" "+body.SessionKey, "R agent:laptop:main")
}

func TestOnlyGuessedFailuresWaitForTheGrace(t *testing.T) {
	for code, want := range map[string]struct {
		waits bool
		kind  string
	}{
		"desktop_run_lost": {true, "unknown"}, "stale_run": {true, "timeout"}, "agent_offline": {true, "unknown"}, "desktop_runtime_lease_expired": {true, "unknown"},
		"startup_timeout": {false, "timeout"}, "desktop_runtime_unavailable": {false, "unknown"}, "provider_error": {false, "unknown"},
	} {
		t.Run(code, func(t *testing.T) {
			w := newWorld(t)
			c, began := w.join(), w.now
			w.conversation().begin("R").finish("R", "", runs.Ending{Status: "failed", ErrorCode: code})
			w.wait(time.Minute)
			failure := c.gotOf("chat", "chat error Error: "+code)[0]
			w.equal("waited", failure.at.After(began), want.waits)
			w.equal("kind", member(t, failure, "errorKind"), `"`+want.kind+`"`)
		})
	}
}

func TestCancelledRunIsAborted(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.conversation().begin("R").say("R", "a").apply(runs.Cancel{}).finish("R", "a", runs.Ending{Status: "cancelled"})
	end := c.got("agent lifecycle start", "agent assistant +a", "chat +a", "chat aborted a", "agent lifecycle end")[4]
	w.equal("data", member(t, end, "data"), `{"phase":"end","aborted":true,"stopReason":"rpc","endedAt":1700000000000}`)
}

func TestPromptThatEndsWithoutAnEventStillGetsItsTerminal(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.conversation().submit("R").control("R", "queued_in_gui").control("R", "cancelled")
	c.got("chat aborted", "agent lifecycle end")
	w.equal("live", w.d.Live(routing.Run{Agent: laptop, ID: "R"}), false)
}

func TestLostRunThatReturnsHasOneTerminalEitherWay(t *testing.T) {
	for away, want := range map[time.Duration][]string{
		grace - time.Millisecond: {"chat +a", "chat +b", "chat final ab"},
		grace:                    {"chat +a", "chat error Error: The desktop runtime stopped reporting this run."},
	} {
		w := newWorld(t)
		c, talk := w.join().follow(mainKey), w.conversation().begin("R")
		talk.say("R", "a").lose()
		w.wait(away)
		talk.say("R", "b").complete("R", "ab")
		w.equal("messages", described(only(c.all, "session.message assistant")), []string{"session.message assistant ab"})
		c.gotOf("chat", want...)
	}
}

func TestSnapshotTooLargeToShowLeavesTheAnswerAlone(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.conversation().begin("R").say("R", "a").checkpoint("R", entriesOf(strings.Repeat("x", 4<<20))).say("R", "b")
	w.wait(time.Second)
	c.gotOf("chat", "chat +a", "chat +b")
}

func TestSnapshotsAnswerIsItsAssistantEntries(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.conversation().begin("R").checkpoint("R", `[{"kind":"assistant","text":"a"},{"kind":"thinking","text":"hm"},7,{"kind":"assistant","text":{}},{"kind":"assistant","text":"b"}]`)
	c.gotOf("chat", "chat +ab")
}
