package routing_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

var (
	bareGlobal   = sessions.Key{Name: sessions.Global}
	laptopGlobal = sessions.KeyOf(laptop, sessions.Global)
	serverGlobal = sessions.KeyOf(server, sessions.Global)
)

func TestDefaultAgentsGlobalReachesNodesOnEitherKeyOnceAndAnothersOnlyItsOwn(t *testing.T) {
	w := newWorld(t)
	ofDefault := []*client{w.join(asNode("bare")).follow(bareGlobal), w.join(asNode("full")).follow(laptopGlobal), w.join(asNode("both")).follow(bareGlobal, laptopGlobal)}
	ofServer := w.join(asNode("server")).follow(serverGlobal)
	w.runIn(laptopGlobal, "R").start()
	w.runIn(serverGlobal, "S").start()
	w.run("M").start()
	origin := func(c *client) string {
		body := c.got("agent lifecycle start")[0].body
		return body.SessionKey + " " + body.AgentID
	}
	for _, c := range ofDefault {
		w.equal(c.NodeID, origin(c), "global laptop")
	}
	w.equal("server", origin(ofServer), "global server")
}

func TestEverySpellingOfGlobalSubscribesToWhatIsSent(t *testing.T) {
	roster := sessions.Roster{Default: laptop, Agents: []sessions.Member{{ID: laptop}}}
	for _, text := range []string{"global", "GLOBAL", "agent:main:global", "agent:Laptop:Global"} {
		w := newWorld(t)
		key, err := roster.Parse(text, "")
		w.equal("parse", err, nil)
		c := w.join().follow(key)
		w.runIn(laptopGlobal, "R").hidden().start()
		w.runIn(serverGlobal, "S").hidden().start()
		c.got("agent lifecycle start")
	}
}

func TestNewerConnectionInheritsANodesSubscriptionsAndAStaleCloseRemovesNothing(t *testing.T) {
	w := newWorld(t)
	r := w.run("R").start()
	old := w.join(asNode("n")).follow(mainKey)
	newer := w.join(asNode("n"))
	otherToken := w.join(asNode("n"), func(c *routing.Client) { c.Grant.TokenID = "other" })
	r.status()
	old.got()
	old.leave()
	r.status()
	newer.got("agent tool_status", "agent tool_status")
	otherToken.got()
	newer.leave()
	returned := w.join(asNode("n"))
	r.status()
	returned.got()
}

func TestNodeIndexesAgreeAfterAnySubscribesReplacementsAndCloses(t *testing.T) {
	keys := []sessions.Key{mainKey, laptopGlobal, sessions.KeyOf(server, "main")}
	for seed := range uint64(100) {
		random, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
		w.story = fmt.Sprintf("seed %d: ", seed)
		var open []*client
		newest, want := map[string]*client{}, map[string]bool{}
		for range 60 {
			if len(open) == 0 || random.IntN(4) == 0 {
				c := w.join(asNode(strconv.Itoa(random.IntN(3))))
				open, newest[c.NodeID] = append(open, c), c
			}
			i, key := random.IntN(len(open)), keys[random.IntN(len(keys))]
			switch c := open[i]; random.IntN(5) {
			case 0:
				c.leave()
				if open = slices.Delete(open, i, i+1); newest[c.NodeID] == c {
					delete(newest, c.NodeID)
					maps.DeleteFunc(want, func(pair string, _ bool) bool { return pair[:1] == c.NodeID })
				}
			case 1:
				w.d.Unfollow(c.Client, key)
				delete(want, c.NodeID+" "+key.String())
			default:
				if c.follow(key); newest[c.NodeID] != nil {
					want[c.NodeID+" "+key.String()] = true
				}
			}
			byNode, byKey := w.d.NodeSubscriptions()
			w.equal("by node", slices.Sorted(slices.Values(byNode)), slices.Sorted(maps.Keys(want)))
			w.equal("by key", slices.Sorted(slices.Values(byKey)), slices.Sorted(maps.Keys(want)))
			w.runIn(key, "R").status()
			for _, c := range open {
				w.equal("reached", len(c.take()) == 1, newest[c.NodeID] == c && want[c.NodeID+" "+key.String()])
			}
		}
		for _, c := range open {
			c.leave()
		}
		w.wantEmpty()
	}
}
