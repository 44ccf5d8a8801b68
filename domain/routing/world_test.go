package routing_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

const (
	throttle  = 150 * time.Millisecond
	grace     = 15 * time.Second
	maxUnsent = 1000
	// laptop is the default agent.
	laptop, server agents.ID = "laptop", "server"
)

var mainKey = sessions.KeyOf(laptop, "main")

// world is one gateway's dispatcher, its storage and its clock.
type world struct {
	t       testing.TB
	d       *routing.Dispatcher
	config  routing.Config
	store   *storage
	now     time.Time
	dropped int
	// story starts each failure's message.
	story string
}

func newWorld(t testing.TB, settings ...func(*routing.Config)) *world {
	w := &world{t: t, store: &storage{}, now: time.UnixMilli(1_700_000_000_000)}
	w.config = routing.Config{Throttle: throttle, ErrorGrace: grace, MaxUnsentBytes: maxUnsent, Dropped: func() { w.dropped++ }}
	for _, set := range settings {
		set(&w.config)
	}
	w.d = routing.New(w.config, w.store)
	return w
}

// wait ticks only when the dispatcher has asked for it, so a timer that it forgot shows.
func (w *world) wait(span time.Duration) {
	end := w.now.Add(span)
	for at := w.d.WakeAt(); !at.IsZero() && !at.After(end); at = w.d.WakeAt() {
		if at.After(w.now) {
			w.now = at
		}
		w.d.Tick(w.now)
	}
	w.now = end
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) {
		w.t.Fatalf("%s%s:\n got %.2000s\nwant %.2000s", w.story, what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func (w *world) wantEmpty() {
	w.t.Helper()
	w.equal("what the dispatcher holds", w.d.Residue(), []string{})
}

// storage counts its reads.
type storage struct {
	session, parent string
	verbosity       sessions.Verbosity
	fault           error

	lookups, parentReads, otherReads int
}

func (s *storage) SessionOf(routing.Run, string) string { s.lookups++; return s.session }
func (s *storage) DefaultAgent() agents.ID              { s.otherReads++; return laptop }
func (s *storage) Parent(sessions.Key) (string, error)  { s.parentReads++; return s.parent, s.fault }

func (s *storage) Describe(key sessions.Key, conversation string) sessions.Row {
	s.otherReads++
	return sessions.Session{Key: key, Conversation: conversation, Verbosity: s.verbosity}.Row(sessions.Summary{}, sessions.LastRun{})
}

// client records what it is sent.
type client struct {
	*routing.Client
	w            *world
	unsent       int
	closed       bool
	all, pending []frame
}

type trait func(*routing.Client)

func withTools(c *routing.Client) { c.ToolEvents = true }
func scoped(c *routing.Client)    { c.SessionScoped = true }
func resuming(c *routing.Client)  { c.SessionScoped, c.Cursors = true, true }

func granted(scopes credentials.Scopes, reach ...agents.ID) trait {
	return func(c *routing.Client) { c.Grant = credentials.Grant{Scopes: scopes, Agents: reach} }
}

func asNode(id string) trait {
	return func(c *routing.Client) { c.Role, c.NodeID = routing.Node, id }
}

// join adds an operator who can read, unless traits say otherwise.
func (w *world) join(traits ...trait) *client {
	c := &client{w: w}
	c.Client = &routing.Client{Line: c, Role: routing.Operator, Grant: credentials.Grant{Scopes: credentials.Read}}
	for _, apply := range traits {
		apply(c.Client)
	}
	w.d.Join(c.Client)
	return c
}

func (c *client) Unsent() int { return c.unsent }
func (c *client) Overflow()   { c.closed = true }
func (c *client) stall()      { c.unsent = maxUnsent + 1 }
func (c *client) recover()    { c.unsent = 0 }
func (c *client) leave()      { c.w.d.Leave(c.Client) }

func (c *client) Send(sent routing.Frame) {
	f := frame{Frame: sent, at: c.w.now}
	if err := json.Unmarshal(sent.Payload, &f.body); err != nil {
		c.w.t.Fatalf("payload %s: %v", sent.Payload, err)
	}
	if !c.closed {
		c.all, c.pending = append(c.all, f), append(c.pending, f)
	}
}

func (c *client) watch() *client {
	c.w.d.Watch(c.Client, true)
	return c
}

func (c *client) follow(keys ...sessions.Key) *client {
	c.w.t.Helper()
	for _, key := range keys {
		c.w.equal("follow", c.w.d.Follow(c.Client, key), nil)
	}
	return c
}

// take returns the frames since the last call.
func (c *client) take() (frames []frame) {
	frames, c.pending = c.pending, nil
	return frames
}

// got demands that the frames since the last look are exactly these.
func (c *client) got(want ...string) []frame {
	c.w.t.Helper()
	return c.gotOf("", want...)
}

// gotOf is got for the frames whose description has a prefix.
func (c *client) gotOf(prefix string, want ...string) []frame {
	c.w.t.Helper()
	frames := only(c.take(), prefix)
	c.w.equal("frames", strings.Join(described(frames), " | "), strings.Join(want, " | "))
	return frames
}

func only(frames []frame, prefix string) []frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return !strings.HasPrefix(f.String(), prefix) })
}

func described(frames []frame) (lines []string) {
	for _, f := range frames {
		lines = append(lines, f.String())
	}
	return lines
}

func frameSeqs(frames []frame) (seqs []int64) {
	for _, f := range frames {
		seqs = append(seqs, f.Seq)
	}
	return seqs
}

type frame struct {
	routing.Frame
	at   time.Time
	body struct {
		RunID, ClientRunID, SessionKey, AgentID, SpawnedBy string
		Seq                                                int64
		State, Stream, Phase, Reason, Status, DeltaText    string
		Replace                                            bool
		Message                                            struct {
			Role    string
			Content []struct{ Text string }
		}
		Data struct{ Phase, Text, Delta, Reason string }
	}
}

func (f frame) text() string {
	if len(f.body.Message.Content) == 0 {
		return ""
	}
	return f.body.Message.Content[0].Text
}

// String writes added text as +text, and text that stands for the whole as =text.
func (f frame) String() string {
	b := f.body
	words := []string{f.Event, b.Stream, b.Data.Phase, b.Data.Reason, b.Phase, b.Reason}
	switch {
	case b.State == "delta" && b.Replace:
		words = append(words, "="+b.DeltaText)
	case b.State == "delta":
		words = append(words, "+"+b.DeltaText)
	case f.Event == "session.message":
		words = append(words, b.Message.Role, f.text())
	case b.State != "":
		words = append(words, b.State, f.text())
	case b.Data.Delta != "":
		words = append(words, "+"+b.Data.Delta)
	case b.Data.Text != "":
		words = append(words, "="+b.Data.Text)
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// addUp is the answer as a client that reads only deltaText has it. Each delta's message must agree.
func (w *world) addUp(frames []frame) (answer string) {
	w.t.Helper()
	for _, f := range frames {
		if f.body.State != "delta" {
			continue
		}
		if f.body.Replace {
			answer = ""
		}
		if answer += f.body.DeltaText; answer != f.text() {
			w.t.Fatalf("%sthe deltas add up to %.200q, want %.200q, in %.2000s", w.story, answer, f.text(), strings.Join(described(frames), " | "))
		}
	}
	return answer
}

// run dispatches a run's events, numbered in order.
type run struct {
	w               *world
	id              routing.Run
	link            *routing.Link
	session         string
	seq, generation int64
}

// run is one in mainKey, from the JSON link.
func (w *world) run(id string) *run { return w.runIn(mainKey, id) }

func (w *world) runIn(key sessions.Key, id string) *run {
	return &run{w: w, id: routing.Run{Agent: key.Agent, ID: id}, link: &routing.Link{Session: key.Name, ClientRunID: "key-" + id}}
}

func (r *run) hidden() *run {
	r.link.Hidden = true
	return r
}

func (r *run) sentBy(c *client) *run {
	r.w.d.Expect(c.Client, r.id, *r.link, nil, r.w.now)
	return r
}

func (r *run) emit(e routing.Event) *run {
	if e.Stream != routing.StreamPrompt {
		r.seq++
		e.Seq = r.seq
	}
	e.Run, e.AtMilli, e.Link, e.Session, e.Generation = r.id, r.w.now.UnixMilli(), r.link, r.session, cmp.Or(e.Generation, r.generation)
	r.w.d.Dispatch(e, r.w.now)
	return r
}

func (r *run) life(life routing.Life) *run {
	return r.emit(routing.Event{Stream: routing.StreamLifecycle, Life: life})
}

func (r *run) start() *run {
	r.generation++
	return r.life(routing.Life{Phase: routing.PhaseStart, StartedAt: r.w.now.UnixMilli(), Revival: r.generation > 1})
}

func (r *run) end() *run {
	return r.life(routing.Life{Phase: routing.PhaseEnd, EndedAt: r.w.now.UnixMilli()})
}

func (r *run) abort() *run {
	return r.life(routing.Life{Phase: routing.PhaseEnd, EndedAt: r.w.now.UnixMilli(), Aborted: true, StopReason: "rpc"})
}

func (r *run) fail() *run {
	return r.life(routing.Life{Phase: routing.PhaseError, Error: "broke", EndedAt: r.w.now.UnixMilli()})
}

// lose is an error that may be disproved.
func (r *run) lose() *run { return r.life(routing.Life{Phase: routing.PhaseError, Error: "lost"}) }

func (r *run) say(tokens ...string) *run {
	for _, token := range tokens {
		r.emit(routing.Event{Stream: routing.StreamAssistant, Text: token})
	}
	return r
}

func (r *run) think(text string) *run {
	return r.emit(routing.Event{Stream: routing.StreamThinking, Text: text})
}

func (r *run) rewrite(text string) *run {
	return r.emit(routing.Event{Stream: routing.StreamContent, Text: text})
}

func (r *run) prompt(text string) *run {
	return r.emit(routing.Event{Stream: routing.StreamPrompt, Text: text})
}

func (r *run) status() *run {
	return r.emit(routing.Event{Stream: "tool_status", Data: json.RawMessage(`{}`)})
}

func (r *run) tool(phase string) *run {
	tool := routing.Tool{Phase: phase, ID: "t1", Name: "Bash"}
	if phase == routing.ToolResult {
		tool.Result = json.RawMessage(`"output"`)
	}
	return r.emit(routing.Event{Stream: routing.StreamTool, Tool: tool})
}
