package chat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

const agentID agents.ID = "a"

// disk is a journal whose commits a test can hold up or fail.
type disk struct {
	ports.Journal
	mu      sync.Mutex
	gate    chan struct{}
	fault   error
	commits int
}

func newDisk() *disk { return &disk{Journal: memory.NewJournal()} }

func (d *disk) Commit(ctx context.Context, changes []journal.Change) error {
	d.mu.Lock()
	gate := d.gate
	d.mu.Unlock()
	if gate != nil {
		<-gate
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fault != nil {
		return d.fault
	}
	d.commits++
	return d.Journal.Commit(ctx, changes)
}

func (d *disk) stall() (release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	gate := make(chan struct{})
	d.gate = gate
	return func() { close(gate) }
}

func (d *disk) fail(fault error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = fault
}

// gateway is chat with the use cases that it stands on, in a synctest bubble.
type gateway struct {
	*chat.Service
	t        *testing.T
	hub      *delivery.Hub
	presence *presence.Service
	stop     func()
}

func start(t *testing.T, j ports.Journal) *gateway {
	log := slog.New(slog.DiscardHandler)
	g := &gateway{t: t, hub: delivery.NewHub()}
	g.presence = presence.New(g.hub, log)
	timeouts := chat.Timeouts{Prepare: 2 * time.Second, Timeouts: runs.Timeouts{Delivery: 5 * time.Second, Startup: 15 * time.Second}}
	g.Service = chat.New(j, g.hub, g.presence, timeouts, new(ports.Usage), log)
	g.presence.Observe(g.AgentChanged)
	if err := g.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { g.Run(ctx) })
	running.Go(func() { g.presence.Run(ctx) })
	g.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(g.stop)
	return g
}

// peer writes down what its outbox is sent, a line each.
type peer struct {
	*memory.Outbox
	t     *testing.T
	mu    sync.Mutex
	lines []string
}

func (g *gateway) peer(handle func(*ports.Message), ended func()) *peer {
	p := &peer{Outbox: memory.NewOutbox(1 << 30), t: g.t}
	go func() {
		defer ended()
		for m, err := p.Receive(g.t.Context()); err == nil; m, err = p.Receive(g.t.Context()) {
			handle(m)
			p.mu.Lock()
			p.lines = append(p.lines, describe(m.Body)...)
			p.mu.Unlock()
		}
	}()
	return p
}

func (g *gateway) viewer() *peer { return g.peer(func(*ports.Message) {}, func() {}) }

// agent connects an agent that answers pings.
func (g *gateway) agent() *peer {
	link := &ports.AgentLink{Presence: agents.Presence{Agent: agentID, Reliable: true}, Heard: time.Now, Chatted: func() time.Time { return time.Time{} }}
	disconnect := make(chan func(), 1)
	p := g.peer(func(m *ports.Message) {
		if m.Body == (ports.Ping{}) {
			g.presence.Answer(link, m.RequestID, ports.Reply{Pong: true})
		}
	}, func() { (<-disconnect)() })
	link.Outbox = p
	disconnect <- g.presence.Connect(link)
	g.presence.Report(link, agents.Runtime{})
	return p
}

func describe(body any) (lines []string) {
	events := func(events []journal.Event) {
		for _, e := range events {
			var fields struct {
				Type, Text string
				Code       string `json:"error_code"`
			}
			_ = json.Unmarshal(e.Payload, &fields)
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%d %s %.8s%s", e.Seq, fields.Type, fields.Text, fields.Code)))
		}
	}
	switch b := body.(type) {
	case ports.ChatEvents:
		events(b.Events)
	case runs.CatchUp:
		lines = append(lines, fmt.Sprint("subscribed at ", b.LatestSeq, map[bool]string{true: " reset"}[b.Reset]))
		events(b.Events)
	case ports.ChatAccepted:
		lines = append(lines, strings.TrimSpace(fmt.Sprint("accepted ", map[bool]string{true: "again "}[b.Deduped], b.Conversation)))
	case runs.Update:
		lines = append(lines, b.Phase+" "+b.Conversation+b.ErrorCode)
	case runs.Order:
		lines = append(lines, map[bool]string{true: "cancel", false: "submit"}[b.Command == nil])
	case runs.Ack:
		lines = append(lines, strings.TrimSpace(fmt.Sprint("ack ", b.Through, " ", b.Code)))
	case agents.Status:
		lines = append(lines, fmt.Sprint("ready ", b.ChatReady))
	}
	return lines
}

// take returns what has arrived since the last call, once the gateway has come to rest.
func (p *peer) take() []string {
	time.Sleep(10 * time.Millisecond) // the spacing of commits, on the bubble's clock
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := p.lines
	p.lines = nil
	return lines
}

func (p *peer) expect(want ...string) {
	p.t.Helper()
	if got := p.take(); !slices.Equal(got, want) {
		p.t.Fatalf("got %q, want %q", got, want)
	}
}

func (g *gateway) subscribe(viewer *peer, conversation string, afterSeq int64) {
	g.t.Helper()
	if err := g.Subscribe(ports.Caller{Viewer: viewer, Agent: agentID}, conversation, subscriptions.Cursor{AfterSeq: afterSeq}); err != nil {
		g.t.Error(err)
	}
}

func (g *gateway) submit(viewer ports.Outbox, conversation, key string) error {
	command := &runs.Command{Type: runs.TypeSubmit, Conversation: conversation, Key: key, Message: "hi"}
	return g.Submit(g.t.Context(), ports.Caller{Viewer: viewer, Agent: agentID}, command)
}

// runOf repeats a command to learn its run.
func (g *gateway) runOf(key string) string {
	g.t.Helper()
	out := memory.NewOutbox(0)
	if err := g.submit(out, "", key); err != nil {
		g.t.Fatal(err)
	}
	m, _ := out.Receive(g.t.Context())
	return m.Body.(ports.ChatAccepted).RunID
}

func (g *gateway) say(runID, conversation string, first uint64, texts ...string) {
	batch := runs.Batch{Origin: runs.Origin{RunID: runID, Conversation: conversation}, FirstSeq: first}
	for _, text := range texts {
		batch.Records = append(batch.Records, runs.DeltaRecord([]byte(`{"type":"token","text":"`+text+`"}`), ""))
	}
	g.Batch(agentID, batch)
}

func (g *gateway) control(runID, conversation, kind string) {
	g.Signal(agentID, runID, conversation, runs.Control{RunID: runID, Kind: kind, Reliable: true})
}
