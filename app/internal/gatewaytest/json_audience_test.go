package gatewaytest

import (
	"context"
	"sync/atomic"
	"testing"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	withTools     = `"caps":["tool-events"]`
	sessionScoped = `"caps":["session-scoped-events"]`
	toolFrame     = `{"payload":{"stream":"tool"}}`
)

func (s *script) Watch() *script {
	s.t.Helper()
	s.Ask("sessions.subscribe", "").Has(`"subscribed":true`)
	return s
}

func (s *script) Follow(key string) *script {
	s.t.Helper()
	s.Ask("sessions.messages.subscribe", `"key":%q`, key).Has(`"subscribed":true`)
	return s
}

// NodeOn signs in a node that subscribes to keys.
func (g *gateway) NodeOn(id string, keys ...string) *script {
	g.t.Helper()
	s := g.Script(asNode, `"device":{"id":"`+id+`"}`)
	for _, key := range keys {
		s.Ask("node.event", `"event":"chat.subscribe","payloadJSON":%q`, `{"sessionKey":"`+key+`"}`).Has(`"ok":true`)
	}
	return s
}

func TestEachClientCountsItsOwnBroadcasts(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	sender := g.Script(asWriter, withTools).Watch()
	r := sender.Chat(desk, "c", "k")
	r.Stored(token("early"))
	sender.Drain()
	late := g.Script(asReader)
	r.Stored(delta(toolCall), delta(toolResult), token(" late"))
	r.End("completed", "early late")

	equal(t, "the sender's frames without a seq", kindsOf(numbered(t, sender.All(``))),
		"session.message sessions.changed chat.send_timing agent.tool.start agent.tool.result sessions.changed session.message")
	frames := late.All(``)
	equal(t, "the latecomer's frames", kindsOf(frames), "agent.assistant chat.delta agent.lifecycle.end chat.final")
	equal(t, "the latecomer's frames without a seq", kindsOf(numbered(t, frames)), "")
}

func TestToolEventReachesEachClientOnceUnderOneName(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	sender, plain := g.Script(asWriter, withTools).Watch(), g.Script(asReader, withTools)
	r := sender.Chat(desk, "c", "k")
	r.Stored(delta(toolCall))
	sender.Drain()
	joiner := g.Script(asReader).Watch()
	r.Stored(delta(toolResult))

	equal(t, "the sender's", kindsOf(sender.All(toolFrame)), "agent.tool.start agent.tool.result")
	mirrored := joiner.All(toolFrame)
	equal(t, "the joiner's", kindsOf(mirrored), "session.tool.tool.result")
	likeJSON(t, mirrored[0].text, `{"payload":{"runId":"k","hasActiveRun":true,"session":{"key":"agent:desk:c"},
		"data":{"toolCallId":"call","name":"Bash","isError":false,"result":{"content":"a.txt"}}}}`)
	plain.None(toolFrame)
}

func TestHiddenRunReachesOnlyItsSessionsSubscribers(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	sender, follower, watcher := g.Script(asWriter, withTools), g.Script(asReader).Follow("c"), g.Script(asReader).Watch()
	node, v := g.NodeOn("phone", "c"), g.Viewer()
	v.Subscribe("desk", "c", 0, "")
	sender.Ask("chat.send", prompt+`,"sessionEffects":"internal"`, "c", "k").Has(`"status":"started"`)
	r := desk.Begin("k", "c")
	r.Stored(token("secret"), delta(toolCall))
	equal(t, "the follower's frames", kindsOf(follower.All(``)), "session.message agent.lifecycle.start agent.assistant chat.delta agent.tool.start")

	follower.Ask("sessions.messages.unsubscribe", `"key":"c"`).Has(`"subscribed":false,"key":"agent:desk:c"`)
	r.Stored(delta(toolResult), token(" more"))
	r.End("completed", "secret more")
	follower.None(``)
	node.None(``)
	equal(t, "the sender's frames", kindsOf(sender.All(``)), "chat.send_timing")
	equal(t, "the watcher's frames", kindsOf(watcher.All(``)), "sessions.changed sessions.changed")
	contains(t, string(v.Await(`chat_event{seq:3}`).GetChatEvent().PayloadJson), "secret")
	v.None(`chat_activity{}`)
}

func TestSessionScopedClientGetsOnlyItsSessionsAndNoGap(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	sender, scoped := g.Script(asWriter), g.Script(asReader, sessionScoped).Follow("d")
	other, own := sender.Chat(desk, "c", "other"), sender.Chat(desk, "d", "own")
	for range 3 {
		other.Stored(token("c"))
		own.Stored(token("d"))
	}
	scoped.None(`{"payload":{"sessionKey":"agent:desk:c"}}`)
	frames := scoped.All(``)
	equal(t, "text", textOf(frames), "ddd")
	equal(t, "frames without a seq", kindsOf(numbered(t, frames)), "session.message")
}

func TestGlobalReachesNodesOnEitherKeyOnce(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	other, sender := g.Archivist("other"), g.Script(asWriter)
	followers := map[string]*script{"desk": g.Script(asReader, sessionScoped).Follow("global"), "other": g.Script(asReader, sessionScoped).Follow("agent:other:global")}
	nodes := map[*script]string{
		g.NodeOn("bare", "global"): "desk", g.NodeOn("full", "agent:desk:global"): "desk", g.NodeOn("both", "global", "agent:desk:global"): "desk",
		g.NodeOn("foreign", "agent:other:global"): "other", followers["desk"]: "desk", followers["other"]: "other",
	}
	for _, a := range []*agent{desk, other} {
		sender.Ask("chat.send", prompt+`,"agentId":%q`, "global", a.ID, a.ID).Has(`"status":"started"`)
		a.Begin(a.ID, "c").Stored(token(a.ID))
	}
	for node, agent := range nodes {
		chat := node.All(chatFrame)
		equal(t, "text", textOf(chat), agent)
		likeJSON(t, chat[0].text, `{"payload":{"sessionKey":"global","agentId":%q}}`, agent)
	}
}

func TestNewerConnectionOfANodeInheritsItsSubscriptions(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	sender, old := g.Script(asAdmin), g.NodeOn("phone", "c")
	fresh := g.NodeOn("phone")
	old.Drop()
	g.AwaitMetric(`patchbay_connections{link="json"} 2`)
	sender.Ask("sessions.patch", `"key":"c","verboseLevel":"on"`).Has(`"entry":{"verboseLevel":"on"}`)
	r := sender.Chat(desk, "c", "k")
	r.Stored(token("heard"), delta(toolCall), delta(toolResult))

	frames := fresh.All(``)
	equal(t, "frames", kindsOf(numbered(t, frames)), "agent.lifecycle.start agent.assistant chat.delta agent.tool.start agent.tool.result")
	lacks(t, frames[4].text, "a.txt")
	fresh.Ask("node.event", `"event":"chat.unsubscribe","payload":{"sessionKey":"C"}`).Has(`"ok":true`)
	r.Stored(token("unheard"))
	fresh.None(``)
}

// countedSessions counts the reads of stored sessions.
type countedSessions struct {
	ports.CredentialStore
	reads *atomic.Int64
}

func (c countedSessions) Session(ctx context.Context, key sessions.Key) (sessions.Session, error) {
	c.reads.Add(1)
	return c.CredentialStore.Session(ctx, key)
}

func TestThousandDeltasCarryTheirLineageAndReadNothing(t *testing.T) {
	t.Parallel()
	store := countedSessions{memory.NewCredentials(), new(atomic.Int64)}
	g, desk := jsonRig(t, withFx(fx.Decorate(func() ports.CredentialStore { return store })))
	s := g.Script(asAdmin, withTools).Watch()
	s.Ask("sessions.patch", `"key":"subagent:x","spawnedBy":"agent:desk:main"`).Has(`"entry":{"spawnedBy":"agent:desk:main"}`)
	batch := []*pb.ChatIngressRecord{delta(toolCall), delta(toolResult)}
	for range 50 {
		batch = append(batch, token("x"))
	}

	for _, c := range []struct {
		name, conversation string
		withLineage        int
	}{{"subagent:x", "d", 1000}, {"c", "c", 0}} {
		s.Ask("chat.send", prompt, c.name, c.name).Has(`"status":"started"`)
		r := desk.Begin(c.name, c.conversation)
		// This waits for the send to have stored its session.
		s.Ask("chat.send", prompt, c.name, c.name).Has(`"status":"in_flight"`)
		s.Drain()
		before := store.reads.Load()
		for range 20 {
			r.Stored(batch...)
		}
		equal(t, "deltas with lineage", len(s.All(`{"event":"chat","payload":{"spawnedBy":"agent:desk:main"}}`)), c.withLineage)
		equal(t, "deltas without", len(s.Arrived(chatFrame)), 1000-c.withLineage)
		equal(t, "reads for "+c.name, store.reads.Load()-before, 0)
	}
}
