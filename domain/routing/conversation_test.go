package routing_test

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
)

// conversation feeds a dispatcher from the real rules of runs, as the gateway does. Its session is mainKey.
type conversation struct {
	w       *world
	rules   *runs.Conversation
	stored  journal.Stream
	epoch   string
	records map[string]uint64
}

var (
	conversationKey = journal.Key{Agent: laptop, Conversation: "c1"}
	timeouts        = runs.Timeouts{Delivery: 5 * time.Second, Startup: 15 * time.Second}
)

func (w *world) conversation() *conversation {
	w.store.session = mainKey.Name
	return &conversation{w: w, rules: runs.NewConversation(conversationKey, 0, timeouts), epoch: "e1", records: map[string]uint64{}}
}

func (c *conversation) apply(in runs.Input) *conversation {
	out := c.rules.Apply(in, c.w.now)
	c.stored.Apply(out.Change)
	for _, ack := range out.Acks {
		if ack.Action == runs.Rejected {
			c.w.t.Fatalf("%sthe agent's record was rejected: %+v", c.w.story, ack)
		}
	}
	c.w.d.Take(routing.Committed{Key: conversationKey, Epoch: c.epoch, Events: out.Change.Events, Notes: out.Notes, Unseen: out.Unseen}, c.w.now)
	return c
}

func (c *conversation) backlog() runs.Backlog { return c.rules.Backlog(c.epoch) }

// restart keeps only what the journal has. The returned client is there before the refill.
func (c *conversation) restart(traits ...trait) *client {
	var err error
	c.rules, err = runs.Restore(conversationKey, c.stored.Clone(), timeouts)
	c.w.equal("restore", err, nil)
	c.w.d = routing.New(c.w.config, c.w.store)
	early := c.w.join(traits...)
	c.apply(runs.Restarted{})
	c.w.d.Refill(c.backlog(), c.w.now)
	return early
}

func (c *conversation) submitTo(audience runs.Audience, id string) *conversation {
	return c.apply(runs.Submit{RunID: id, Command: &runs.Command{Type: runs.TypeSubmit, Key: "key-" + id, Message: "hi", Audience: audience}})
}

func (c *conversation) submit(id string) *conversation {
	return c.submitTo(runs.Audience{Session: mainKey.Name}, id)
}

func (c *conversation) control(id, kind string) *conversation {
	return c.apply(runs.Control{RunID: id, Kind: kind, Reliable: true})
}

func (c *conversation) begin(id string) *conversation { return c.submit(id).control(id, "started") }

func (c *conversation) record(id string, record runs.Record) *conversation {
	c.records[id]++
	origin := runs.Origin{RunID: id, Conversation: conversationKey.Conversation}
	return c.apply(runs.Batch{Origin: origin, FirstSeq: c.records[id], Records: []runs.Record{record}})
}

func (c *conversation) event(id, payload string) *conversation {
	return c.record(id, runs.DeltaRecord([]byte(payload), ""))
}

func (c *conversation) say(id string, tokens ...string) *conversation {
	for _, token := range tokens {
		c.event(id, fmt.Sprintf(`{"type":"token","text":%q}`, token))
	}
	return c
}

const (
	toolCall   = `{"type":"tool_call","id":"t1","name":"Bash","arguments":{"command":"ls"}}`
	toolResult = `{"type":"tool_result","id":"t1","name":"Bash","content":"a.txt","details":{"code":0},"isError":false}`
	toolStatus = `{"type":"tool_status","status":"working"}`
)

func entriesOf(answer string) string {
	return fmt.Sprintf(`[{"id":"u","kind":"user","text":"hi","attachments":[]},{"id":"a","kind":"assistant","text":%q}]`, answer)
}

func (c *conversation) projection(id, entries string) runs.PackedProjection {
	return runs.PackedProjection{
		CoversThrough: c.records[id], Revision: c.records[id] + 1, Compressed: []byte(entries), PlainBytes: uint64(len(entries)),
		SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(entries))), Complete: true,
	}
}

func uncompressed(data []byte) ([]byte, error) { return data, nil }

func (c *conversation) checkpoint(id, entries string) *conversation {
	return c.record(id, runs.CheckpointRecord(c.projection(id, entries), uncompressed))
}

func (c *conversation) finish(id, answer string, end runs.Ending) *conversation {
	return c.record(id, runs.TerminalRecord(c.projection(id, entriesOf(answer)), end, uncompressed))
}

func (c *conversation) complete(id, answer string) *conversation {
	return c.finish(id, answer, runs.Ending{Status: "completed"})
}

// lose lets the current run go silent until the gateway gives up on it.
func (c *conversation) lose() *conversation {
	c.w.wait(15 * time.Second)
	return c.apply(runs.Report{})
}

// resume subscribes a client to the session. Its cursor is "" for none.
func (c *conversation) resume(who *client, cursor string) (latest string, reset bool) {
	c.w.t.Helper()
	var from *routing.Cursor
	if cursor != "" {
		parsed, err := routing.ParseCursor(cursor)
		c.w.equal("parse "+cursor, err, nil)
		from = &parsed
	}
	at, reset, err := c.w.d.Resume(who.Client, mainKey, c.backlog(), from, c.w.now)
	c.w.equal("resume", err, nil)
	return at.String(), reset
}

func lastCursor(frames []frame) string {
	cursor := "0"
	for _, f := range frames {
		if f.Cursor != "" {
			cursor = f.Cursor
		}
	}
	return cursor
}
