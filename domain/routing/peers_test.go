package routing_test

import (
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

// network joins gateways. Posts wait, in order, until it settles.
type network struct {
	gateways map[string]*world
	queue    []func()
	// crossed counts the events that each gateway has been sent.
	crossed map[string]int
}

func newNetwork(t *testing.T) (n *network, a, b *world) {
	n = &network{gateways: map[string]*world{}, crossed: map[string]int{}}
	return n, n.add(t, "A"), n.add(t, "B")
}

func (n *network) add(t *testing.T, name string) *world {
	w := newWorld(t, func(c *routing.Config) {
		c.Post = func(peer string, post routing.Post) {
			if post.Kind == routing.PeerEvent {
				if n.crossed[peer]++; n.crossed[peer] > 100 {
					t.Fatal("events are going round between gateways")
				}
			}
			n.queue = append(n.queue, func() { n.gateways[peer].d.Receive(name, post, n.gateways[peer].now) })
		}
	})
	for peer, theirs := range n.gateways {
		theirs.d.Receive(name, routing.Post{Kind: routing.PeerUp}, theirs.now)
		w.d.Receive(peer, routing.Post{Kind: routing.PeerUp}, w.now)
	}
	n.gateways[name] = w
	return w
}

func (n *network) settle() {
	for ; len(n.queue) > 0; n.queue = n.queue[1:] {
		n.queue[0]()
	}
}

func (n *network) wait(span time.Duration) {
	n.settle()
	for _, w := range n.gateways {
		w.wait(span)
	}
}

func TestClientOnGatewayBSeesARunOnAOnceAndInOrder(t *testing.T) {
	n, a, b := newNetwork(t)
	a.store.parent = "agent:laptop:main"
	local, remote, third := a.join().watch(), b.join().watch(), n.add(t, "C").join().watch()
	b.join()
	n.settle()
	a.runIn(sessions.KeyOf(laptop, "subagent:x"), "R").prompt("hi").start().say("a", "b").tool(routing.ToolStart).end()
	n.settle()
	a.equal("frames on A", len(local.all), 12)
	for _, c := range []*client{remote, third} {
		for i, f := range c.got(described(local.all)...) {
			a.equal("payload", string(f.Payload), string(local.all[i].Payload))
		}
	}
	a.equal("events crossed", n.crossed, map[string]int{"B": 6, "C": 6})
	b.equal("lookups on B", b.store.lookups+b.store.parentReads, 0)
}

func TestNothingCrossesToAGatewayWithoutInterest(t *testing.T) {
	n, a, b := newNetwork(t)
	b.join(granted(credentials.Pairing))
	b.join().leave()
	node := b.join(asNode("n")).follow(bareGlobal, sessions.KeyOf(laptop, "wanted"))
	n.settle()
	a.run("R").start().say("a").end()
	a.equal("events crossed", n.crossed, map[string]int{})
	a.runIn(sessions.KeyOf(laptop, "wanted"), "S").start()
	a.runIn(laptopGlobal, "G").start()
	n.settle()
	node.got("agent lifecycle start", "agent lifecycle start")
}

func TestHiddenRunStaysHiddenOnAPeer(t *testing.T) {
	n, a, b := newNetwork(t)
	follower, other := b.join().follow(mainKey), b.join()
	n.settle()
	a.run("R").hidden().start()
	n.settle()
	follower.got("agent lifecycle start")
	other.got()
}

func TestPeerThatTakesInterestInMidRunHasTheWholeAnswer(t *testing.T) {
	n, a, b := newNetwork(t)
	r := a.run("R").start().say("a")
	c := b.join()
	n.settle()
	r.say("b").end()
	n.settle()
	c.got("agent assistant +b", "chat +b", "agent lifecycle end", "chat final ab")
}

func TestPeerThatTakesInterestDuringTheGraceEndsTheRunOnTime(t *testing.T) {
	n, a, b := newNetwork(t)
	r := a.run("R").start().lose()
	n.wait(time.Second)
	c := b.join()
	n.wait(grace - time.Second - time.Millisecond)
	c.got()
	n.wait(time.Millisecond)
	c.got("chat error Error: lost")
	b.equal("live", b.d.Live(r.id), false)
}

func TestPeerThatTakesInterestInARunThatReturnedLateGivesNoSecondTerminal(t *testing.T) {
	n, a, b := newNetwork(t)
	r := a.run("R").start().lose()
	n.wait(grace)
	r.start()
	c := b.join().watch()
	n.settle()
	r.say("a").end()
	n.settle()
	c.got("sessions.changed end", "session.message assistant a")
}

func TestPeerThatLapsesIsForgottenAndDeclaresItsInterestOnReturn(t *testing.T) {
	n, a, b := newNetwork(t)
	tell := func(kind routing.PostKind) {
		a.d.Receive("B", routing.Post{Kind: kind}, a.now)
		b.d.Receive("A", routing.Post{Kind: kind}, b.now)
		n.settle()
	}
	c := b.join()
	n.settle()
	r := a.run("R").start()
	n.settle()
	tell(routing.PeerDown)
	r.say("a")
	a.equal("held on A", a.d.Residue(), []string{"1 runs"})
	b.equal("live on B", b.d.Live(r.id), false)
	tell(routing.PeerUp)
	r.end()
	n.settle()
	c.gotOf("chat", "chat final a")
}

func TestGatewayThatLosesInterestInMidRunKeepsNothing(t *testing.T) {
	n, a, b := newNetwork(t)
	c := b.join()
	n.settle()
	r := a.run("R").start()
	n.settle()
	c.leave()
	a.run("S").start().lose()
	n.settle()
	r.end()
	n.wait(time.Minute)
	a.wantEmpty()
	b.wantEmpty()
}
