package routing_test

import (
	"encoding/json"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

// member is the JSON of one of a payload's fields.
func member(t testing.TB, f frame, name string) string {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(f.Payload, &members); err != nil {
		t.Fatal(err)
	}
	return string(members[name])
}

func TestHiddenRunsContentReachesOnlyItsFollowersAndThenNobody(t *testing.T) {
	w := newWorld(t)
	w.store.verbosity = sessions.VerboseFull
	follower, sender, watcher, node := w.join().follow(mainKey), w.join(withTools), w.join().watch(), w.join(asNode("n")).follow(mainKey)
	play := func(id string) {
		w.run(id).hidden().sentBy(sender).prompt("hi").start().think("hm").say("a").tool(routing.ToolStart).status().end()
		watcher.got("sessions.changed start", "sessions.changed end")
		sender.got()
		node.got()
	}
	play("R")
	frames := follower.got("session.message user hi", "agent lifecycle start", "agent thinking +hm", "agent assistant +a", "chat +a",
		"agent tool start", "agent tool_status", "agent lifecycle end", "chat final a", "session.message assistant a")
	w.equal("seqs", frameSeqs(frames), make([]int64, len(frames)))
	w.d.Unfollow(follower.Client, mainKey)
	play("S")
	follower.got()
}

func TestSessionMessagesReachWatchersAndFollowersOnceEach(t *testing.T) {
	w := newWorld(t)
	told, other := []*client{w.join().watch(), w.join().follow(mainKey), w.join().watch().follow(mainKey)}, w.join()
	w.run("R").prompt("hi").prompt("hi").start().say("a").end()
	w.run("S").start().end()
	for _, c := range told {
		c.gotOf("session.message", "session.message user hi", "session.message assistant a")
	}
	other.gotOf("session")
}

func TestSessionsChangedCarriesTheRowTwiceAndBothRunIDs(t *testing.T) {
	w := newWorld(t)
	c := w.join(scoped).watch()
	r := w.run("R").start()
	w.wait(time.Second)
	r.abort()
	w.d.Changed(mainKey, sessions.Row{}, routing.Deleted, w.now)
	frames := c.got("sessions.changed start", "sessions.changed end", "sessions.changed delete")
	w.equal("at the start", member(t, frames[0], "session"),
		`{"key":"agent:laptop:main","kind":"direct","updatedAt":1700000000000,"hasActiveRun":true,"status":"running","startedAt":1700000000000}`)
	const facts = `"kind":"direct","updatedAt":1700000001000,"hasActiveRun":false,"status":"killed","startedAt":1700000000000,"endedAt":1700000001000,"abortedLastRun":true`
	w.equal("at the end", string(frames[1].Payload), `{"sessionKey":"agent:laptop:main","agentId":"laptop","ts":1700000001000,"phase":"end","runId":"R","clientRunId":"key-R",`+
		facts+`,"session":{"key":"agent:laptop:main",`+facts+`}}`)
}

func TestLinksKeyBeatsTheEventsWhichBeatsTheLookup(t *testing.T) {
	for _, tc := range []struct{ link, event, want string }{{"linked", "told", "linked"}, {"", "Told", "told"}, {"", "", "stored"}, {"", " ", "stored"}} {
		w := newWorld(t)
		w.store.session = "stored"
		c, r := w.join(), w.run("R")
		r.link.Session, r.session = tc.link, tc.event
		r.start()
		// The live run answers for an event that does not name its session.
		r.link, r.session = nil, ""
		r.say("a")
		for _, f := range c.got("agent lifecycle start", "agent assistant +a", "chat +a") {
			w.equal(f.String(), f.body.SessionKey+" "+f.body.RunID, "agent:laptop:"+tc.want+" key-R")
		}
	}
}

func TestRunWithoutASessionYieldsOnlyAgentEvents(t *testing.T) {
	w := newWorld(t)
	c, node, r := w.join().watch(), w.join(asNode("n")).follow(mainKey), w.run("R")
	r.link = nil
	r.prompt("hi").start().say("a").tool(routing.ToolStart).end()
	frames := c.got("agent lifecycle start", "agent assistant +a", "agent lifecycle end")
	w.equal("key and id", []string{member(t, frames[1], "sessionKey"), frames[1].body.RunID}, []string{"", "R"})
	w.equal("lookups", w.store.lookups, 1)
	node.got()
}

func TestThousandDeltasCarrySpawnedByForOneReadAndAPlainKeyCostsNone(t *testing.T) {
	const boss = "agent:laptop:main"
	for _, tc := range []struct {
		name, stored, want string
		reads              int
	}{{"subagent:x", boss, boss, 1}, {"ACP:x", boss, boss, 1}, {"subagent:orphan", "", "", 1}, {"plain", boss, "", 0}} {
		w := newWorld(t, func(c *routing.Config) { c.Throttle = 0 })
		w.store.parent = tc.stored
		c, r := w.join(), w.runIn(sessions.KeyOf(laptop, tc.name), "R").start()
		for range 1000 {
			r.say("a")
		}
		r.end()
		w.equal("chat frames", len(only(c.all, "chat")), 1001)
		for _, f := range c.all {
			w.equal(tc.name+" parent", f.body.SpawnedBy, tc.want)
		}
		w.equal(tc.name+" reads", w.store.parentReads, tc.reads)
	}
}

func TestFailedLineageReadIsNotCachedAndAChangeForgetsTheParent(t *testing.T) {
	w := newWorld(t)
	key := sessions.KeyOf(laptop, "subagent:x")
	w.store.parent, w.store.fault = "first", errors.New("locked")
	c, r := w.join(), w.runIn(key, "R").start()
	parent := func() string {
		c.take()
		r.status()
		return c.take()[0].body.SpawnedBy
	}
	w.equal("while storage fails", parent(), "")
	w.store.fault = nil
	w.equal("once it works", parent(), "first")
	w.store.parent = "second"
	w.equal("from the cache", parent(), "first")
	w.d.Changed(key, sessions.Row{}, routing.Patched, w.now)
	w.equal("after a patch", parent(), "second")
}

func TestLineageCacheKeepsThe4096LastUsed(t *testing.T) {
	w := newWorld(t)
	w.join()
	isRead := func(i int) bool {
		before := w.store.parentReads
		w.runIn(sessions.KeyOf(laptop, "acp:"+strconv.Itoa(i)), "R").status()
		return w.store.parentReads > before
	}
	for i := range 4096 {
		isRead(i)
	}
	w.equal("read again", []bool{isRead(0), isRead(4096), isRead(0), isRead(2), isRead(1)}, []bool{false, true, false, false, true})
}

func TestTokensAndToolEventsReadNoStorage(t *testing.T) {
	for _, name := range []string{"global", "subagent:x"} {
		w := newWorld(t)
		w.store.session, w.store.verbosity = name, sessions.VerboseFull
		key := sessions.KeyOf(laptop, name)
		watcher, r := w.join().watch(), w.run("R")
		w.join(asNode("n")).follow(key)
		r.link = nil
		r.start()
		before := *w.store
		for range 20 {
			r.say("a").tool(routing.ToolStart).tool(routing.ToolResult)
			w.wait(time.Second)
		}
		w.equal("tool events", len(only(watcher.all, "session.tool")), 40)
		w.equal("storage", *w.store, before)
	}
}
