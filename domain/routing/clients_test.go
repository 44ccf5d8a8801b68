package routing_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

func TestPairingOperatorAndUnsubscribedNodeGetTicksAndNoRunEvent(t *testing.T) {
	w := newWorld(t)
	pairing, node := w.join(granted(credentials.Pairing), withTools).watch().follow(mainKey), w.join(asNode("n"))
	for i := range 3 {
		w.run(strconv.Itoa(i)).sentBy(pairing).prompt("hi").start().say("a").tool(routing.ToolStart).end()
		w.d.Broadcast("tick", struct{}{})
	}
	for _, c := range []*client{pairing, node} {
		w.equal("seqs", frameSeqs(c.got("tick", "tick", "tick")), []int64{1, 2, 3})
	}
}

func TestEachEventReachesOnlyThoseWithItsScope(t *testing.T) {
	const readers = "read write admin"
	for events, want := range map[string]string{
		"tick health presence heartbeat shutdown update.available":                                                                     "none read write approvals pairing admin node",
		"chat agent chat.send_timing chat.side_result sessions.changed session.tool session.message session.operation cron talk.event": readers,
		"voicewake.changed voicewake.routing.changed":                                                                                  readers + " node",
		"talk.mode plugin.anything": "write admin",
		"exec.approval.requested exec.approval.resolved plugin.approval.requested plugin.approval.resolved": "approvals admin",
		"device.pair.requested device.pair.resolved node.pair.requested node.pair.resolved":                 "pairing admin",
		"unheard.of plugin Chat": "",
	} {
		for event := range strings.FieldsSeq(events) {
			var got []string
			for _, name := range []string{"none", "read", "write", "approvals", "pairing", "admin"} {
				if routing.Admits(routing.Operator, credentials.Grant{Scopes: credentials.ScopeNamed(name)}, event, "") {
					got = append(got, name)
				}
			}
			if routing.Admits(routing.Node, credentials.Everything(), event, "") {
				got = append(got, "node")
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s reaches %v, want %s", event, got, want)
			}
		}
	}
}

func TestTokenLimitedToOtherAgentsHearsNothingOfARun(t *testing.T) {
	w := newWorld(t)
	w.store.verbosity = sessions.VerboseFull
	limited := granted(credentials.Admin, server)
	operator, node := w.join(limited, withTools).watch().follow(mainKey), w.join(limited, asNode("n")).follow(mainKey)
	w.run("R").sentBy(operator).prompt("hi").start().say("a").tool(routing.ToolStart).end()
	w.run("H").hidden().start().say("a").end()
	w.d.Changed(mainKey, sessions.Row{}, routing.Patched, w.now)
	operator.got()
	node.got()
	w.runIn(sessions.KeyOf(server, "main"), "S").start()
	operator.got("agent lifecycle start", "sessions.changed start")
}

func TestEachClientCountsFromOneAndTargetedFramesLeaveNoGap(t *testing.T) {
	w := newWorld(t)
	first := w.join(withTools).watch()
	r := w.run("R").sentBy(first).start().tool(routing.ToolStart)
	second, node := w.join(), w.join(asNode("n")).follow(mainKey)
	r.end()
	w.equal("first", frameSeqs(first.got(
		"agent lifecycle start", "sessions.changed start", "agent tool start", "agent lifecycle end", "chat final", "sessions.changed end",
	)), []int64{1, 0, 0, 2, 3, 0})
	w.equal("second", frameSeqs(second.take()), []int64{1, 2})
	w.equal("node", frameSeqs(node.take()), []int64{0, 0})
}

func TestUnencodablePayloadUsesUpNobodysSeq(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.d.Broadcast("tick", func() {})
	w.run("R").start().emit(routing.Event{Stream: "tool_status", Data: json.RawMessage(`{"cut":`)}).status()
	w.equal("seqs", frameSeqs(c.got("agent lifecycle start", "agent tool_status")), []int64{1, 2})
}

func TestSessionScopedClientGetsOnlyItsSessionsAndSeesNoGap(t *testing.T) {
	w := newWorld(t)
	c := w.join(scoped).follow(mainKey)
	mine, other := w.run("R").start(), w.runIn(sessions.KeyOf(laptop, "other"), "O").start()
	other.say("secret").end()
	w.runIn(sessions.KeyOf(server, "main"), "S").start()
	w.d.Broadcast("tick", struct{}{})
	mine.status()
	w.equal("seqs", frameSeqs(c.got("agent lifecycle start", "tick", "agent tool_status")), []int64{1, 2, 3})
	w.d.Unfollow(c.Client, mainKey)
	mine.end()
	c.got()
}

func TestSlowClientLosesDeltasThenSeesAGapAndRepairedText(t *testing.T) {
	w := newWorld(t, func(c *routing.Config) { c.Throttle = 0 })
	slow, fast := w.join(), w.join()
	r := w.run("R").start().say("a")
	slow.take()
	slow.stall()
	r.say("b", "c")
	slow.got()
	slow.recover()
	r.say("d", "e")
	frames := slow.got("chat =abc", "agent assistant =abcd", "chat +d", "agent assistant +e", "chat +e")
	w.equal("seqs", frameSeqs(frames), []int64{0, 8, 9, 10, 11})
	w.equal("closed, dropped", []any{slow.closed, w.dropped}, []any{false, 4})
	fast.gotOf("chat", "chat +a", "chat +b", "chat +c", "chat +d", "chat +e")
}

func TestLostTextIsRepairedBeforeTheRunsNextFrame(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	r := w.run("R").start()
	c.stall()
	r.think("hm").say("a")
	c.recover()
	r.end()
	c.got("agent lifecycle start", "agent thinking =hm", "agent assistant =a", "chat =a", "agent lifecycle end", "chat final a")
}

func TestLostTextIsRepairedWhileTheRunIsQuiet(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	r := w.run("R").start()
	c.stall()
	r.say("a")
	w.wait(time.Minute)
	c.got("agent lifecycle start")
	c.recover()
	w.wait(time.Second)
	c.got("agent assistant =a", "chat =a")
	w.equal("a timer is set", !w.d.WakeAt().IsZero(), false)
}

func TestClientThatLostTheErasureOfAnAnswerIsRepaired(t *testing.T) {
	w := newWorld(t, func(c *routing.Config) { c.Throttle = 0 })
	c := w.join()
	r := w.run("R").start().say("draft")
	c.stall()
	r.rewrite("")
	c.recover()
	r.status().say("new")
	c.gotOf("chat", "chat +draft", "chat =", "chat +new")
}

func TestClientIsSlowOnlyAboveTheLimit(t *testing.T) {
	w := newWorld(t)
	at, above := w.join(), w.join()
	at.unsent, above.unsent = maxUnsent, maxUnsent+1
	w.d.Broadcast("tick", struct{}{})
	w.equal("closed", []bool{at.closed, above.closed}, []bool{false, true})
}

func TestSlowClientIsClosedByCriticalFramesAndSparedTheRest(t *testing.T) {
	sender := func(w *world, r *run) *client { c := w.join(withTools); r.sentBy(c); return c }
	reader := func(w *world, _ *run) *client { return w.join() }
	watcher := func(w *world, _ *run) *client { return w.join(scoped).watch() }
	node := func(w *world, _ *run) *client { return w.join(asNode("n")).follow(mainKey) }
	hiddenFollower := func(w *world, r *run) *client { r.hidden(); return w.join().follow(mainKey) }
	for name, tc := range map[string]struct {
		client func(*world, *run) *client
		event  func(*run)
		closes bool
	}{
		"the end":                   {reader, func(r *run) { r.end() }, true},
		"an abort":                  {reader, func(r *run) { r.abort() }, true},
		"a lifecycle error":         {reader, func(r *run) { r.lose() }, true},
		"a tool status":             {reader, func(r *run) { r.status() }, true},
		"a tool result":             {sender, func(r *run) { r.tool(routing.ToolResult) }, true},
		"text":                      {reader, func(r *run) { r.think("a").say("b") }, false},
		"presence":                  {reader, func(r *run) { r.w.d.Broadcast("presence", struct{}{}) }, false},
		"session events":            {watcher, func(r *run) { r.prompt("hi").tool(routing.ToolResult).end() }, false},
		"text for a node":           {node, func(r *run) { r.say("a") }, true},
		"a hidden run's tool start": {hiddenFollower, func(r *run) { r.tool(routing.ToolStart).status().say("a") }, false},
		"a hidden run's result":     {hiddenFollower, func(r *run) { r.tool(routing.ToolResult) }, true},
		"a hidden run's error":      {hiddenFollower, func(r *run) { r.lose() }, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.run("R").start()
			c := tc.client(w, r)
			c.stall()
			tc.event(r)
			c.got()
			w.equal("closed, spared", []bool{c.closed, !c.closed && w.dropped > 0}, []bool{tc.closes, !tc.closes})
		})
	}
}

func TestSlowClientDueOnlyAChatTerminalIsClosed(t *testing.T) {
	w := newWorld(t)
	c := w.join()
	w.run("R").start().lose()
	c.stall()
	w.wait(grace)
	w.equal("closed", c.closed, true)
}

func TestSubscriptionsAreLimitedButRepeatsAreFree(t *testing.T) {
	w := newWorld(t)
	for _, c := range []*client{w.join(), w.join(asNode("n"))} {
		for i := range routing.MaxSubscriptions {
			c.follow(sessions.KeyOf(laptop, strconv.Itoa(i)))
		}
		w.equal("one more", w.d.Follow(c.Client, mainKey), "a client can follow at most 1024 sessions")
		c.follow(sessions.KeyOf(laptop, "0"))
		w.d.Unfollow(c.Client, sessions.KeyOf(laptop, "0"))
		c.follow(mainKey)
	}
}

func TestClientThatLeftIsForgottenAndCannotSubscribeLate(t *testing.T) {
	w := newWorld(t)
	c, r := w.join(withTools).watch().follow(mainKey), w.run("R")
	request := func() {
		w.d.Expect(c.Client, r.id, *r.link, &routing.Timing{Sender: c.Client}, w.now)
		w.d.Await(c.Client, r.id, func(routing.Result) { t.Error("told a client that left of the end") })
	}
	request()
	r.start()
	c.stall()
	r.think("a")
	c.take()
	c.leave()
	w.equal("remembered", w.d.Remembers(c.Client), false)
	c.watch().follow(mainKey).recover()
	request()
	r.say("b").tool(routing.ToolStart).end()
	c.got()
	w.wait(time.Hour)
	w.wantEmpty()
}
