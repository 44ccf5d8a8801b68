package routing

import (
	"slices"
	"time"
)

// Timing is when the request that started a run came in and was answered.
type Timing struct {
	Sender             *Client
	Received, Answered time.Time
}

type waiter struct {
	client *Client
	ended  func(Result)
}

// Expect notes an open run whose prompt a client has just sent, for the first
// time or again. Call it before the run's first event. timing may be nil.
func (d *Dispatcher) Expect(c *Client, id Run, link Link, timing *Timing, now time.Time) {
	r := d.runs[id]
	if r == nil {
		r = newRun(id)
		d.runs[id] = r
		d.locate(r, Event{Link: &link})
	}
	if timing != nil && d.has(c) {
		r.timing = timing
	}
	d.joinTools(c, r.key, now)
}

// Live reports whether clients have yet to be told of a run's end.
func (d *Dispatcher) Live(id Run) bool { return d.runs[id] != nil }

// Await calls ended after the last event of a Live run, unless the client has left by then.
func (d *Dispatcher) Await(c *Client, id Run, ended func(Result)) {
	if d.has(c) {
		d.runs[id].waiters = append(d.runs[id].waiters, waiter{c, ended})
	}
}

func (r *run) forget(c *Client) {
	delete(r.owed, c)
	r.waiters = slices.DeleteFunc(r.waiters, func(w waiter) bool { return w.client == c })
	if r.timing != nil && r.timing.Sender == c {
		r.timing = nil
	}
}

// reportTiming tells a run's sender, once, how long its first text took.
func (d *Dispatcher) reportTiming(r *run, now time.Time) {
	timing := r.timing
	if timing == nil {
		return
	}
	r.timing = nil
	d.sendTo(slices.Values([]*Client{timing.Sender}), &output{event: eventSendTiming, key: r.key, droppable: true, payload: func() any {
		return struct {
			Phase         string `json:"phase"`
			RunID         string `json:"runId"`
			SessionKey    string `json:"sessionKey"`
			SinceAnswer   int64  `json:"ackToPhaseMs"`
			SinceReceived int64  `json:"receivedToPhaseMs"`
		}{"first-assistant-event", r.shownID(), r.key.Shown(), now.Sub(timing.Answered).Milliseconds(), now.Sub(timing.Received).Milliseconds()}
	}})
}
