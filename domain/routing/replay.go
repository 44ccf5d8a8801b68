package routing

import (
	"time"

	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
)

// The past takes the same path as the present: a backlog is run through a dispatcher of
// its own, at the times that its events had, with text held until something must follow it.
type replay struct {
	// client hears what comes after from. It is not among the dispatcher's clients if nobody is to hear anything.
	client  *Client
	from    Cursor
	audible bool
}

func (p *replay) deaf() bool { return p != nil && !p.audible }

// reach makes a replay audible once it has passed its client's cursor.
func (d *Dispatcher) reach(at Cursor) {
	if !d.replay.deaf() || !d.has(d.replay.client) || !at.after(d.replay.from) {
		return
	}
	d.replay.audible = true
	for _, r := range d.runs {
		// The client may have any part of the text so far, so no delta may start within it.
		r.skipHeld()
		d.oweAll(d.replay.client, r)
	}
}

func (d *Dispatcher) retelling(c *Client, from Cursor) *Dispatcher {
	past := New(d.config, d.storage)
	past.lineages, past.replay = d.lineages, &replay{client: c, from: from}
	return past
}

func (d *Dispatcher) retell(b runs.Backlog, now time.Time) {
	for _, note := range b.Notes {
		if note.StartedSeq == 0 || note.StartedSeq > b.EvictedThrough || !note.Open() && (note.End == nil || note.End.Seq <= b.EvictedThrough) {
			continue
		}
		// No event makes more than one number, so the run's numbers do not go back.
		e := Event{
			Run: Run{b.Agent, note.RunID}, Stream: streamUnderWay, Seq: b.EvictedThrough - note.StartedSeq + 1, Generation: note.StartedSeq,
			Link: new(LinkOf(note)), Conversation: b.Conversation, Life: Life{StartedAt: max(note.StartedAt, 1)},
			Position: Position{b.Epoch, b.Conversation, b.EvictedThrough},
		}
		if s := b.Snapshot; s != nil && s.RunID == note.RunID && s.AsOfSeq <= b.EvictedThrough {
			e.Text = answerIn(s.Entries)
		}
		d.Dispatch(e, now)
	}
	step := Committed{Key: b.Key, Epoch: b.Epoch, Notes: b.Notes}
	for _, stored := range b.Events {
		then := time.UnixMilli(stored.AtMilli)
		d.Tick(then)
		d.takeEvent(&step, stored, then)
	}
	d.Tick(now)
}

// Refill takes up the runs that a restart interrupted, with their text and links. It sends nothing.
func (d *Dispatcher) Refill(b runs.Backlog, now time.Time) {
	past := d.retelling(new(Client), Cursor{})
	past.retell(b, now)
	for _, note := range b.Notes {
		id := Run{b.Agent, note.RunID}
		r := past.runs[id]
		switch {
		case r == nil && note.Open() && note.Session != "":
			d.Expect(new(Client), id, LinkOf(note), nil, now)
		case r != nil && (note.Open() || r.failure != nil):
			r.skipHeld()
			r.interrupted, d.runs[id] = r.generation, r
			d.wake(now)
		}
	}
}

// Recall returns the answer of a run that has ended, as far as the backlog still has it.
func (d *Dispatcher) Recall(id Run, b runs.Backlog, now time.Time) (answer string) {
	past := d.retelling(new(Client), Cursor{})
	// A run that was given up can return and end again.
	var await func(Result)
	await = func(result Result) {
		answer, past.runs[id] = result.Text, newRun(id)
		past.runs[id].waiters = []waiter{{ended: await}}
	}
	await(Result{})
	past.retell(b, now)
	return answer
}

// Resume makes an operator Follow a session, and returns the session's cursor. Given an earlier
// one, it first sends what the client has missed since, or reports a reset if it no longer can.
// The backlog must have exactly the events that have been taken; it is zero if the session has no conversation.
func (d *Dispatcher) Resume(c *Client, key sessions.Key, b runs.Backlog, from *Cursor, now time.Time) (latest Cursor, reset bool, err error) {
	d.Tick(now)
	// A replay can tell text that is still held here, which the repair after it would take back.
	for _, r := range d.runs {
		if from != nil && r.key == key {
			d.flushAll(r, now)
		}
	}
	if err := d.Follow(c, key); err != nil || !d.has(c) {
		return latest, false, err
	}
	if b.Conversation != "" {
		latest = Cursor{windowOf(b.Epoch, b.Conversation), b.EvictedThrough + int64(len(b.Events)), lastStep}
	}
	if from != nil {
		unseen := Cursor{seq: b.EvictedThrough, step: lastStep}
		reset = from.window != "" && from.window != latest.window || from.after(latest) || b.EvictedThrough > 0 && unseen.after(*from)
		if !reset {
			d.catchUp(c, key, b, *from, now)
		}
		d.joinTools(c, key, now)
		for _, r := range d.runs {
			if r.key == key {
				d.oweAll(c, r)
				d.repairAll(r)
			}
		}
	}
	// An error that is still waiting will take its steps from here.
	if p := d.placeOf(key, b.Epoch, b.Conversation); p != nil && p.seq > b.EvictedThrough {
		latest = p.Cursor
	}
	return latest, reset, nil
}

func (d *Dispatcher) catchUp(c *Client, key sessions.Key, b runs.Backlog, from Cursor, now time.Time) {
	past := d.retelling(c, from)
	past.Join(c)
	past.followers.Add(c, key)
	_, watches := d.watchers[c]
	past.Watch(c, watches)
	past.retell(b, now)
}
