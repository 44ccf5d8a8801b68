package porttest

import (
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

// Bus checks the ends that open returns, which must all be on one new bus.
func Bus(t *testing.T, open func(name string) ports.Bus) {
	type arrival struct {
		peer string
		post routing.Post
	}
	join := func(bus ports.Bus) (expect func(string, routing.Post), leave func()) {
		inbox := make(chan arrival, 16)
		leave = bus.Join(func(peer string, post routing.Post) { inbox <- arrival{peer, post} })
		return func(peer string, post routing.Post) {
			t.Helper()
			select {
			case got := <-inbox:
				equal(t, got, arrival{peer, post})
			case <-time.After(20 * time.Second):
				t.Fatalf("got nothing, want %+v from %s", post, peer)
			}
		}, leave
	}
	up, down := routing.Post{Kind: routing.PeerUp}, routing.Post{Kind: routing.PeerDown}
	interest := routing.Post{Kind: routing.Interest, Keys: []sessions.Key{sessions.KeyOf("agent", "main")}}
	event := routing.Post{Kind: routing.PeerEvent, Event: routing.Event{
		Run: routing.Run{Agent: "agent", ID: "run"}, Seq: 1, Link: &routing.Link{Hidden: true}, Life: routing.Life{Phase: routing.PhaseStart, Revival: true},
	}}

	a, b := open("a"), open("b")
	atA, leaveA := join(a)
	defer leaveA()
	a.Post("b", event) // lost, since b is not there yet
	atB, leaveB := join(b)
	atA("b", up)
	atB("a", up)

	a.Post("b", interest)
	a.Post("b", event)
	b.Post("a", interest)
	atB("a", interest)
	atB("a", event)
	atA("b", interest)

	leaveB()
	atA("b", down)
}
