package routing_test

import (
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

func TestToolEventComesOnceAsAgentToARecipientAndAsSessionToolToALateWatcher(t *testing.T) {
	w := newWorld(t)
	both, late, withoutCap, bystander := w.join(withTools).watch(), w.join(), w.join(), w.join(withTools)
	r := w.run("R").sentBy(both).sentBy(withoutCap).start().tool(routing.ToolStart)
	both.got("agent lifecycle start", "sessions.changed start", "agent tool start")
	late.watch()
	r.tool(routing.ToolResult)
	direct, mirrored := both.got("agent tool result")[0], late.got("agent lifecycle start", "session.tool tool result")[1]
	w.equal("mirrored payload", string(mirrored.Payload), string(direct.Payload))
	withoutCap.got("agent lifecycle start")
	bystander.got("agent lifecycle start")
	w.d.Watch(late.Client, false)
	r.tool(routing.ToolStart)
	late.got()
}

func TestSenderAlsoJoinsItsSessionsOtherRuns(t *testing.T) {
	w := newWorld(t)
	same, other := w.run("R").start(), w.runIn(sessions.KeyOf(laptop, "other"), "O").start()
	c := w.join(withTools)
	w.run("S").sentBy(c)
	other.tool(routing.ToolStart)
	same.tool(routing.ToolResult)
	c.got("agent tool result")
}

func TestToolRecipientsExpireAfterTenIdleMinutes(t *testing.T) {
	w := newWorld(t)
	c := w.join(withTools, scoped)
	r := w.run("R").sentBy(c).start()
	for range 2 {
		w.wait(10*time.Minute - time.Millisecond)
		r.tool(routing.ToolStart)
		c.got("agent tool start")
	}
	w.wait(10 * time.Minute)
	r.tool(routing.ToolStart)
	c.got()
}

func TestToolRecipientsExpireThirtySecondsAfterTheEnd(t *testing.T) {
	w := newWorld(t)
	c := w.join(withTools, scoped)
	r := w.run("R").sentBy(c).start().end()
	w.wait(30*time.Second - time.Millisecond)
	r.tool(routing.ToolResult)
	c.got("agent tool result")
	w.wait(time.Millisecond)
	r.tool(routing.ToolResult)
	c.got()
}

func TestVerbosityDecidesWhatOnlyNodesGetOfTools(t *testing.T) {
	w := newWorld(t)
	node, operator := w.join(asNode("n")).follow(mainKey), w.join(withTools)
	r := w.run("R").sentBy(operator).start().tool(routing.ToolResult)
	node.got("agent lifecycle start")
	hasResult := func(frames []frame) bool { return strings.Contains(string(frames[0].Payload), `"result":"output"`) }
	for verbosity, want := range map[sessions.Verbosity]bool{sessions.VerboseOn: false, sessions.VerboseFull: true} {
		w.d.Changed(mainKey, sessions.Row{Facts: sessions.Facts{Verbosity: verbosity}}, routing.Patched, w.now)
		operator.take()
		r.tool(routing.ToolResult)
		w.equal("a node has the result when "+string(verbosity), hasResult(node.got("agent tool result")), want)
		w.equal("an operator has the result", hasResult(operator.got("agent tool result")), true)
	}
}
