package gatewaytest

import (
	"sync/atomic"
	"testing"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/ports"
)

// countedBus counts the events that a gateway sends to its peers.
type countedBus struct {
	ports.Bus
	events atomic.Int64
}

func (b *countedBus) Post(peer string, post routing.Post) {
	if post.Kind == routing.PeerEvent {
		b.events.Add(1)
	}
	b.Bus.Post(peer, post)
}

func TestRunCrossesToAnotherGatewayOnceAndOnlyIfWanted(t *testing.T) {
	t.Parallel()
	network, store := new(memory.Network), memory.NewCredentials()
	join := func(name string) (*gateway, *countedBus) {
		bus := &countedBus{Bus: network.Bus(name)}
		return startGateway(t, withConfig(func(c *app.GatewayConfig) { c.JSONThrottle = 0 }),
			withFx(fx.Decorate(func() ports.Bus { return bus }), fx.Decorate(func() ports.CredentialStore { return store }))), bus
	}
	a, fromA := join("a")
	b, fromB := join("b")
	desk, sender := a.Archivist("desk"), a.Script(asWriter)
	// chat returns how many events crossed.
	chat := func(conversation, key string) int64 {
		before := fromA.events.Load()
		r := sender.Chat(desk, conversation, key)
		r.Stored(token("Hel"), token("lo"))
		r.End("completed", "Hello")
		sender.Drain()
		return fromA.events.Load() - before
	}
	const run = "agent.lifecycle.start agent.assistant chat.delta agent.assistant chat.delta agent.lifecycle.end chat.final"

	node := b.NodeOn("phone", "d")
	equal(t, "events that crossed for no one", chat("c", "unwanted"), 0)
	forOne := chat("d", "for the node")
	equal(t, "the node's frames", kindsOf(node.All(``)), run)

	operators := []*script{b.Script(asReader), b.Script(asReader)}
	equal(t, "events that crossed for three clients", chat("d", "for all"), forOne)
	for _, s := range append(operators, node) {
		frames := s.All(``)
		equal(t, "frames", kindsOf(frames), run)
		equal(t, "text", textOf(frames), "Hello")
		likeJSON(t, frames[6].text, `{"payload":{"runId":"for all","sessionKey":"agent:desk:d"}}`)
		numbered(t, frames)
		s.Drop()
	}

	b.AwaitMetric(`patchbay_connections{link="json"} 0`)
	b.Script().Drain()
	equal(t, "events that crossed after the clients left", chat("d", "too late"), 0)
	equal(t, "events that came back", fromB.events.Load(), 0)
}
