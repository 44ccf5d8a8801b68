package routing_test

import (
	"testing"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
)

func TestInterestIsWhatClientsCanHear(t *testing.T) {
	var told []routing.Interest
	w := newWorld(t, func(c *routing.Config) { c.Interested = func(i routing.Interest) { told = append(told, i) } })
	want := func(why string, interests ...routing.Interest) {
		t.Helper()
		w.equal(why, told, interests)
		told = nil
	}
	everything, bound := routing.Interest{{}}, routing.Interest{{Agent: laptop, Conversation: "c"}}

	pairing, node := w.join(granted(credentials.Pairing)), w.join(asNode("n"))
	want("clients that hear no run")
	node.follow(mainKey)
	want("a session without a conversation", routing.Interest{{Agent: laptop}})
	w.store.conversation = "c"
	w.d.Rebound(mainKey)
	want("once it is bound", bound)

	first, second := w.join(), w.join()
	first.leave()
	want("operators", everything)
	second.leave()
	want("after the last operator", bound)
	node.follow(bareGlobal)
	w.equal("the default agent's global session", told[0].Covers(journal.Key{Agent: server, Conversation: "d"}), true)

	told = nil
	node.leave()
	pairing.leave()
	want("after the last client", nil)
	w.wantEmpty()
}

func TestInterestsNarrow(t *testing.T) {
	w := newWorld(t)
	c, d, all := journal.Key{Agent: laptop, Conversation: "c"}, journal.Key{Agent: server, Conversation: "d"}, journal.Key{Agent: laptop}
	w.equal("everything, of one agent", routing.Interest{{}}.In(laptop), routing.Interest{all})
	w.equal("two conversations, of one agent", routing.Interest{c, d}.In(laptop), routing.Interest{c})
	w.equal("an agent and two conversations", routing.Interest{all}.And(routing.Interest{c, d}), routing.Interest{c})
	w.equal("something and nothing", routing.Interest{c}.And(nil), routing.Interest{})
}

func TestRunsOutsideTheInterestAreForgotten(t *testing.T) {
	w := newWorld(t)
	r := w.run("R").start()
	w.d.Retain(server, nil)
	w.d.Retain(laptop, routing.Interest{{Agent: laptop}})
	w.equal("live", w.d.Live(r.id), true)
	w.d.Retain(laptop, nil)
	w.wantEmpty()
}
