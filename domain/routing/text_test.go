package routing_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
)

func TestTokensAt0And20And40msGiveDeltasAt0And150msThatAddUpToTheFinal(t *testing.T) {
	w := newWorld(t)
	c, r, began := w.join(), w.run("R").start(), w.now
	for _, token := range []string{"a", "b", "c"} {
		r.say(token)
		w.wait(20 * time.Millisecond)
	}
	w.wait(time.Second)
	r.end()
	frames := c.got("agent lifecycle start", "agent assistant +a", "chat +a", "agent assistant +bc", "chat +bc", "agent lifecycle end", "chat final abc")
	for i, want := range []time.Duration{0, 0, throttle, throttle} {
		w.equal("time of "+frames[i+1].String(), frames[i+1].at.Sub(began), want)
	}
	w.equal("merged agent event", []any{frames[3].body.Data.Text, frames[3].body.Seq}, []any{"abc", 4})
	w.equal("sum", w.addUp(frames), "abc")
}

func TestHeldTextPrecedesWhatMustFollowIt(t *testing.T) {
	const agent, chat = "agent assistant +b", "chat +b"
	for name, tc := range map[string]struct {
		then func(*run) *run
		want []string
	}{
		"tool start":       {func(r *run) *run { return r.tool(routing.ToolStart) }, []string{agent, chat, "agent tool start"}},
		"tool result":      {func(r *run) *run { return r.tool(routing.ToolResult) }, []string{agent, chat, "agent tool result"}},
		"final":            {(*run).end, []string{agent, "agent lifecycle end", chat, "chat final ab", "sessions.changed end", "session.message assistant ab"}},
		"error":            {(*run).fail, []string{agent, chat, "agent lifecycle error", "chat error Error: broke", "sessions.changed error"}},
		"error with grace": {(*run).lose, []string{agent, chat, "agent lifecycle error"}},
		"aborted":          {(*run).abort, []string{agent, chat, "chat aborted ab", "agent lifecycle end", "sessions.changed end"}},
		"another stream":   {(*run).status, []string{agent, "agent tool_status"}},
		"thinking":         {func(r *run) *run { return r.think("hm") }, []string{agent, "agent thinking +hm"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c := w.join(withTools).watch()
			r := w.run("R").sentBy(c).start().say("a", "b")
			c.take()
			tc.then(r)
			c.got(tc.want...)
		})
	}
}

func TestRunsAreThrottledApart(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.run("R").start().say("a", "b")
	w.wait(100 * time.Millisecond)
	w.run("S").start().say("x", "y")
	c.gotOf("chat", "chat +a", "chat +x")
	w.wait(50 * time.Millisecond)
	c.gotOf("chat", "chat +b")
	w.wait(100 * time.Millisecond)
	c.gotOf("chat", "chat +y")
}

func TestAgentTextStartsAfreshAtAToolResultAndChatTextGoesOn(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.run("R").start().think("x").say("a").tool(routing.ToolResult).think("y").say("b").end()
	frames := c.take()
	w.equal("thinking", only(frames, "agent thinking")[1].body.Data.Text, "y")
	w.equal("assistant", only(frames, "agent assistant")[1].body.Data.Text, "b")
	w.equal("answer", w.addUp(frames), "ab")
}

func TestSnapshotReplacesOnlyTextThatItDoesNotExtend(t *testing.T) {
	// The client has "ab", and "c" is held.
	for snapshot, want := range map[string][]string{
		"abc": {"chat +c"}, "abcd": {"chat +cd"}, "abX": {"chat +X"}, "ab": nil, "a": {"chat =a"}, "Xbc": {"chat =Xbc"}, "": {"chat ="},
	} {
		w := newWorld(t)
		w.story = "snapshot " + snapshot + ": "
		c := w.join()
		r := w.run("R").start().say("ab", "c")
		c.take()
		r.rewrite(snapshot)
		w.wait(time.Second)
		r.rewrite(snapshot)
		w.wait(time.Second)
		c.gotOf("chat", want...)
	}
}

func TestAnswerIsTheLast500000Characters(t *testing.T) {
	w := newWorld(t)
	c, long := w.join(), strings.Repeat("é", 499_999)
	r := w.run("R").start().say("<" + long)
	w.wait(time.Second)
	r.say("€")
	w.wait(time.Second)
	r.rewrite("<" + long + "€").end()
	chat := only(c.take(), "chat")
	w.equal("frames", len(chat), 3)
	w.equal("the sum and the final are the newest text", []bool{w.addUp(chat) == long+"€", chat[2].text() == long+"€"}, []bool{true, true})
}

func TestDeltasGoOnFromTheTextInFlight(t *testing.T) {
	w := newWorld(t)
	w.join()
	r := w.run("R").start().say("a", "b")
	late := w.join()
	w.equal("in flight", w.d.InFlight(mainKey, w.now), &routing.InFlight{RunID: "key-R", Text: "ab"})
	late.take()
	r.say("c").end()
	late.gotOf("chat", "chat +c", "chat final abc")
	w.equal("in flight after the end", w.d.InFlight(mainKey, w.now), nil)
}

func TestRunWithNoClientSetsNoTimerAndKeepsItsText(t *testing.T) {
	w := newWorld(t)
	r := w.run("R").start().say("a", "b")
	w.equal("a timer is set", !w.d.WakeAt().IsZero(), false)
	c := w.join()
	r.say("c")
	w.equal("message", c.gotOf("chat", "chat +c")[0].text(), "abc")
}

func TestSenderIsToldItsTimingOnceBeforeTheFirstDelta(t *testing.T) {
	w := newWorld(t)
	sender, other, r := w.join(), w.join(), w.run("R")
	w.d.Expect(sender.Client, r.id, *r.link, &routing.Timing{Sender: sender.Client, Received: w.now.Add(-5 * time.Millisecond), Answered: w.now}, w.now)
	w.wait(70 * time.Millisecond)
	r.start().say("a", "b").end()
	timing := sender.gotOf("chat", "chat.send_timing first-assistant-event", "chat +a", "chat +b", "chat final ab")[0]
	w.equal("payload", string(timing.Payload), `{"phase":"first-assistant-event","runId":"key-R","sessionKey":"agent:laptop:main","ackToPhaseMs":70,"receivedToPhaseMs":75}`)
	other.gotOf("chat.send_timing")
}

type countingLine struct{ frames int }

func (*countingLine) Unsent() int          { return 0 }
func (l *countingLine) Send(routing.Frame) { l.frames++ }
func (*countingLine) Overflow()            {}

// Tokens come 20 ms apart, in runs of 1,000.
func BenchmarkTokenToClients(b *testing.B) {
	for _, clients := range []int{1, 1000} {
		b.Run(strconv.Itoa(clients), func(b *testing.B) {
			w, line := newWorld(b), new(countingLine)
			for range clients {
				w.d.Join(&routing.Client{Line: line, Role: routing.Operator, Grant: credentials.Everything()})
			}
			r := w.run("R").start()
			b.ReportAllocs()
			for b.Loop() {
				if r.say("word ").seq > 1000 {
					r.end()
					r = w.run("R").start()
				}
				w.wait(20 * time.Millisecond)
			}
			b.ReportMetric(float64(line.frames)/float64(b.N), "frames/op")
		})
	}
}
