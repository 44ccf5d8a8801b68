package routing_test

import (
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

func TestErrorWithGraceThenStartAt14sThenEndGivesOneFinalAndNoChatError(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	r := w.run("R").start().say("a").lose()
	w.wait(14 * time.Second)
	r.start()
	w.wait(time.Minute)
	r.say("b").end()
	w.wait(time.Minute)
	c.gotOf("chat", "chat +a", "chat +b", "chat final ab")
}

func TestEndWithinTheGraceIsANormalEnd(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.run("R").start().lose().end()
	w.wait(time.Minute)
	c.gotOf("chat", "chat final")
}

func TestErrorWithGraceThenToolAndTextGivesOneChatErrorAt15s(t *testing.T) {
	w := newWorld(t)
	c := w.join().watch()
	r := w.run("R").start().lose()
	c.got("agent lifecycle start", "sessions.changed start", "agent lifecycle error")
	w.wait(grace - time.Millisecond)
	r.tool(routing.ToolStart).say("a", "b")
	c.gotOf("chat", "chat +a")
	w.equal("status", w.d.Current(mainKey, sessions.Row{}).Status, sessions.Running)
	w.wait(time.Millisecond)
	frames := c.got("agent assistant +b", "chat +b", "chat error Error: lost", "sessions.changed error")
	w.equal("status", frames[3].body.Status, "failed")
	w.wait(time.Hour)
	c.got()
}

func TestAnotherErrorReplacesThePendingOneAndRestartsItsTimer(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	r := w.run("R").start().lose()
	w.wait(10 * time.Second)
	r.life(routing.Life{Phase: routing.PhaseError, Error: "again"})
	w.wait(grace - time.Millisecond)
	c.gotOf("chat")
	w.wait(time.Millisecond)
	c.gotOf("chat", "chat error Error: again")
}

func TestErrorIsImmediateIfDefinitiveOrAbortedOrThereIsNoGrace(t *testing.T) {
	for name, tc := range map[string]struct {
		grace time.Duration
		life  routing.Life
	}{
		"definitive": {grace, routing.Life{EndedAt: 1}},
		"aborted":    {grace, routing.Life{Aborted: true}},
		"no grace":   {},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(c *routing.Config) { c.ErrorGrace = tc.grace })
			c := w.join()
			tc.life.Phase, tc.life.Error = routing.PhaseError, "broke"
			w.run("R").start().life(tc.life)
			c.got("agent lifecycle start", "agent lifecycle error", "chat error Error: broke")
		})
	}
}

func TestRunThatReturnsAfterItsChatErrorGivesNoSecondTerminal(t *testing.T) {
	w := newWorld(t)
	c := w.join(withTools).watch()
	r := w.run("R").sentBy(c).start().lose()
	w.wait(grace)
	c.gotOf("chat", "chat error Error: lost")
	r.start().say("a").tool(routing.ToolStart).status()
	w.equal("in flight", w.d.InFlight(mainKey, w.now), nil)
	r.end()
	c.got("sessions.changed start", "sessions.changed end", "session.message assistant a")
}

func TestOldGenerationsLifecycleIsSuppressedAndLeavesTheNewOneAlone(t *testing.T) {
	for _, life := range []routing.Life{{Phase: routing.PhaseStart}, {Phase: routing.PhaseEnd}, {Phase: routing.PhaseError, EndedAt: 1}} {
		w := newWorld(t)
		w.story = "old " + life.Phase + ": "
		c := w.join().watch()
		r := w.run("R").start().lose().start().say("a", "b")
		old := routing.Event{Stream: routing.StreamLifecycle, Life: life, Generation: 1}
		c.take()
		r.emit(old)
		c.got()
		w.wait(throttle)
		c.got("agent assistant +b", "chat +b")
		r.lose().emit(old)
		w.wait(grace)
		c.got("agent lifecycle error", "chat error Error: lost", "sessions.changed error")
	}
}

func TestAbortGivesOneAbortedWithThePartialTextAndNoFinal(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.run("R").start().say("a", "b").abort().say("late")
	w.wait(time.Minute)
	aborted := c.gotOf("chat", "chat +a", "chat +b", "chat aborted ab")[2]
	w.equal("payload", string(aborted.Payload), `{"runId":"key-R","sessionKey":"agent:laptop:main","agentId":"laptop","seq":4,"state":"aborted",`+
		`"message":{"role":"assistant","content":[{"type":"text","text":"ab"}],"timestamp":1700000000000},"stopReason":"rpc"}`)
}

func TestWaiterLearnsTheResultAfterTheRunsLastFrame(t *testing.T) {
	for want, end := range map[routing.Result]func(*run) *run{
		{Status: sessions.Done, Text: "a"}:                  (*run).end,
		{Status: sessions.Killed, Text: "a"}:                (*run).abort,
		{Status: sessions.Failed, Text: "a", Error: "lost"}: (*run).lose,
	} {
		w := newWorld(t)
		c := w.join().watch()
		r := w.run("R").sentBy(c)
		var results []routing.Result
		w.d.Await(c.Client, r.id, func(result routing.Result) {
			results = append(results, result)
			c.take()
		})
		end(r.start().say("a"))
		w.wait(time.Minute)
		w.equal("results", results, []routing.Result{want})
		c.got()
	}
}

func TestJumpInARunsSeqGivesOneSeqGapAndAStragglerNone(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	r := w.run("R").start().say("a", "b")
	c.take()
	r.seq += 2
	r.status().status().end()
	frames := c.got("agent assistant +b", "chat +b", "agent error seq gap", "agent tool_status", "agent tool_status", "agent lifecycle end", "chat final ab")
	w.equal("data", member(t, frames[2], "data"), `{"reason":"seq gap","expected":4,"received":6}`)
	r.seq += 5
	r.status()
	c.got("agent tool_status")
	w.equal("live", w.d.Live(r.id), false)
}

func TestNoSeqGapIsReportedForAFirstEventOrAHiddenRun(t *testing.T) {
	w := newWorld(t)
	c := w.join().follow(mainKey)
	r := w.run("R").hidden().start()
	r.seq += 2
	r.status()
	late := w.run("S")
	late.seq = 7
	late.start()
	c.got("agent lifecycle start", "agent tool_status", "agent lifecycle start")
}
