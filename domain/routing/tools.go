package routing

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

const (
	recipientsIdleLimit = 10 * time.Minute
	recipientsAfterEnd  = 30 * time.Second
)

// The phases of a tool call.
const (
	ToolStart  = "start"
	ToolUpdate = "update"
	ToolResult = "result"
)

// Tool is the data of an event on StreamTool.
type Tool struct {
	Phase   string          `json:"phase"`
	ID      string          `json:"toolCallId"`
	Name    string          `json:"name"`
	Args    json.RawMessage `json:"args,omitempty"`
	Partial json.RawMessage `json:"partialResult,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	IsError *bool           `json:"isError,omitempty"`
}

// toolRecipients holds who gets which run's tool events, and until when.
type toolRecipients struct {
	index   subscriptions.Index[*Client, Run]
	expires map[Run]time.Time
}

func (t *toolRecipients) leave(c *Client) {
	for id := range t.index.Topics(c) {
		if t.index.Remove(c, id); len(t.index.Viewers(id)) == 0 {
			delete(t.expires, id)
		}
	}
}

// joinTools makes a client that asked for tool events a recipient for the live runs of a session.
func (d *Dispatcher) joinTools(c *Client, key sessions.Key, now time.Time) {
	if !c.ToolEvents || !d.has(c) {
		return
	}
	for id, r := range d.runs {
		if r.key == key {
			d.tools.index.Add(c, id)
			d.keepRecipients(id, now.Add(recipientsIdleLimit))
		}
	}
}

func (d *Dispatcher) keepRecipients(id Run, until time.Time) {
	if len(d.tools.index.Viewers(id)) > 0 {
		d.tools.expires[id] = until
		d.wake(until)
	}
}

func (d *Dispatcher) expireRecipients(now time.Time) {
	for id, until := range d.tools.expires {
		if now.Before(until) {
			d.wake(until)
			continue
		}
		for c := range d.tools.index.Viewers(id) {
			d.tools.index.Remove(c, id)
		}
		delete(d.tools.expires, id)
	}
}

func (d *Dispatcher) tool(r *run, e Event, now time.Time) {
	d.flushAll(r, now)
	if d.step(r); !r.stray {
		d.keepRecipients(r.Run, now.Add(recipientsIdleLimit))
	}
	as := func(event string, data Tool) *output {
		return &output{event: event, key: r.key, run: r, payload: func() any {
			p := d.agentPayload(r, StreamTool, e.Seq, e.AtMilli, data)
			p.snapshot = d.snapshot(r)
			return p
		}}
	}
	if direct := as(eventAgent, e.Tool); r.link.Hidden {
		direct.droppable = e.Tool.Phase != ToolResult
		d.sendTo(d.followersOf(r.key), direct)
	} else {
		recipients := d.tools.index.Viewers(r.Run)
		if d.replay != nil && d.replay.client.ToolEvents {
			recipients = d.clients
		}
		d.sendTo(maps.Keys(recipients), direct)
		d.toolToSession(r, e.Tool, recipients, as)
	}
	if e.Tool.Phase == ToolResult {
		d.repairAll(r)
		r.assistant.restart()
		r.thinking.restart()
	}
}

func (d *Dispatcher) toolToSession(r *run, data Tool, told map[*Client]struct{}, as func(string, Tool) *output) {
	if r.key.Name == "" {
		return
	}
	mirrored := as(eventSessionTool, data)
	mirrored.droppable = true
	d.sendTo(without(maps.Keys(d.watchers), told), mirrored)
	if len(d.nodes.current) == 0 {
		return
	}
	switch d.rowOf(r).Verbosity {
	case sessions.VerboseOn:
		data.Result, data.Partial = nil, nil
		fallthrough
	case sessions.VerboseFull:
		d.sendToNodes(as(eventAgent, data))
	}
}
