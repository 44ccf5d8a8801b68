package routing

import (
	"maps"
	"time"

	"github.com/patchbay/patchbay/domain/sessions"
)

// Why a session changed, other than by a run.
const (
	Created = "create"
	Patched = "patch"
	Deleted = "delete"
)

// watched reports whether anyone could be shown the row of a run's session.
func (d *Dispatcher) watched(r *run) bool {
	return r.key.Name != "" && len(d.watchers)+len(d.followers.Viewers(r.key)) > 0
}

// rowOf asks Storage once for each run.
func (d *Dispatcher) rowOf(r *run) *sessions.Row {
	if r.row == nil {
		r.row = new(d.storage.Describe(r.key, r.conversation))
	}
	return r.row
}

func (d *Dispatcher) snapshot(r *run) *snapshot {
	if r.key.Name == "" {
		return nil
	}
	return d.snapshotOf(r.key, *d.rowOf(r))
}

func (d *Dispatcher) snapshotOf(key sessions.Key, row sessions.Row) *snapshot {
	row = d.Current(key, row)
	return &snapshot{row.Facts, row}
}

// Current brings a stored row in step with the events that have gone out.
func (d *Dispatcher) Current(key sessions.Key, row sessions.Row) sessions.Row {
	if r := d.leading(key); r != nil {
		row.LastRun = sessions.LastRun{Active: true, Status: sessions.Running, StartedAt: r.startedAt}
	}
	row.UpdatedAt = max(row.UpdatedAt, row.StartedAt, row.EndedAt)
	return row
}

// leading is the live run of a session that started last, or else any that waits.
func (d *Dispatcher) leading(key sessions.Key) (leader *run) {
	for _, r := range d.runs {
		if r.key == key && (leader == nil || r.startedAt > leader.startedAt) {
			leader = r
		}
	}
	return leader
}

// InFlight is a run under way. The deltas that follow go on from its Text.
type InFlight struct {
	RunID string `json:"runId"`
	Text  string `json:"text"`
}

// InFlight returns nil if the session has no run under way.
func (d *Dispatcher) InFlight(key sessions.Key, now time.Time) *InFlight {
	r := d.leading(key)
	if r == nil || r.muted {
		return nil
	}
	d.flushAll(r, now)
	return &InFlight{r.shownID(), string(r.answer.buffer)}
}

// Changed tells the watchers of sessions that one was created, patched or deleted.
func (d *Dispatcher) Changed(key sessions.Key, row sessions.Row, reason string, now time.Time) {
	d.lineages.forget(key)
	d.Rebound(key)
	for _, r := range d.runs {
		if r.key == key {
			r.row = new(row)
		}
	}
	d.sendTo(maps.Keys(d.watchers), &output{event: eventSessionChanged, key: key, droppable: true, payload: func() any {
		return sessionPayload{SessionKey: key.Shown(), Agent: key.Agent, AtMilli: now.UnixMilli(), Reason: reason, snapshot: d.snapshotOf(key, row)}
	}})
}

func (d *Dispatcher) announce(r *run, phase string, atMilli int64) {
	if d.step(r); r.key.Name == "" {
		return
	}
	d.sendTo(maps.Keys(d.watchers), &output{event: eventSessionChanged, key: r.key, run: r, droppable: true, payload: func() any {
		p := sessionPayload{SessionKey: r.key.Shown(), Agent: r.Agent, AtMilli: atMilli, Phase: phase, RunID: r.ID, snapshot: d.snapshot(r)}
		if r.shownID() != r.ID {
			p.ClientRunID = r.shownID()
		}
		return p
	}})
}

// prompt passes on the first copy of a run's user message.
func (d *Dispatcher) prompt(r *run, e Event) {
	if !r.prompted {
		r.prompted = true
		d.message(r, sessions.TextMessage("user", e.Text, e.AtMilli))
	}
}

func (d *Dispatcher) message(r *run, m sessions.Message) {
	if d.step(r); r.key.Name == "" {
		return
	}
	o := &output{event: eventSessionMessage, key: r.key, run: r, droppable: true, payload: func() any {
		return sessionPayload{SessionKey: r.key.Shown(), Agent: r.Agent, Message: &m, snapshot: d.snapshot(r)}
	}}
	if d.sendTo(d.followersOf(r.key), o); !r.link.Hidden {
		d.sendTo(without(maps.Keys(d.watchers), d.followers.Viewers(r.key)), o)
	}
}
