package routing

import (
	"cmp"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/sessions"
)

const (
	eventChat           = "chat"
	eventAgent          = "agent"
	eventSendTiming     = "chat.send_timing"
	eventSessionTool    = "session.tool"
	eventSessionMessage = "session.message"
	eventSessionChanged = "sessions.changed"
)

// Events lists what a dispatcher sends of its own accord.
func Events() []string {
	return []string{eventChat, eventAgent, eventSendTiming, eventSessionTool, eventSessionMessage, eventSessionChanged}
}

// origin starts every chat and agent payload.
type origin struct {
	RunID      string    `json:"runId"`
	SessionKey string    `json:"sessionKey,omitempty"`
	Agent      agents.ID `json:"agentId"`
	Seq        int64     `json:"seq"`
}

type chatPayload struct {
	origin
	SpawnedBy    string            `json:"spawnedBy,omitempty"`
	State        string            `json:"state"`
	DeltaText    *string           `json:"deltaText,omitempty"`
	Replace      bool              `json:"replace,omitempty"`
	Message      *sessions.Message `json:"message,omitempty"`
	StopReason   string            `json:"stopReason,omitempty"`
	ErrorMessage string            `json:"errorMessage,omitempty"`
	ErrorKind    string            `json:"errorKind,omitempty"`
}

type agentPayload struct {
	origin
	SpawnedBy string `json:"spawnedBy,omitempty"`
	AtMilli   int64  `json:"ts"`
	Stream    string `json:"stream"`
	Data      any    `json:"data"`
	*snapshot
}

type agentText struct {
	Text  string `json:"text"`
	Delta string `json:"delta,omitempty"`
}

// snapshot is a session's row twice, as clients expect it: whole, and field by field.
type snapshot struct {
	sessions.Facts
	Session sessions.Row `json:"session"`
}

type sessionPayload struct {
	SessionKey  string            `json:"sessionKey"`
	Agent       agents.ID         `json:"agentId"`
	AtMilli     int64             `json:"ts,omitempty"`
	Phase       string            `json:"phase,omitempty"`
	RunID       string            `json:"runId,omitempty"`
	ClientRunID string            `json:"clientRunId,omitempty"`
	Reason      string            `json:"reason,omitempty"`
	Message     *sessions.Message `json:"message,omitempty"`
	*snapshot
}

// shownID is the id under which clients know the run.
func (r *run) shownID() string { return cmp.Or(r.link.ClientRunID, r.ID) }

func (r *run) origin(seq int64) origin {
	o := origin{RunID: r.shownID(), Agent: r.Agent, Seq: seq}
	if r.key.Name != "" {
		o.SessionKey = r.key.Shown()
	}
	return o
}

func (d *Dispatcher) parentOf(r *run) string {
	return d.lineages.parentOf(r.key, d.storage)
}

func (d *Dispatcher) chatPayload(r *run, state string, seq int64) chatPayload {
	return chatPayload{origin: r.origin(seq), SpawnedBy: d.parentOf(r), State: state}
}

func (d *Dispatcher) agentPayload(r *run, stream string, seq, atMilli int64, data any) agentPayload {
	return agentPayload{origin: r.origin(seq), SpawnedBy: d.parentOf(r), AtMilli: atMilli, Stream: stream, Data: data}
}

func reply(text string, atMilli int64) *sessions.Message {
	return new(sessions.TextMessage("assistant", text, atMilli))
}
