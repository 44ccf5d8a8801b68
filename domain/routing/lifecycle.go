package routing

import (
	"cmp"
	"time"

	"github.com/patchbay/patchbay/domain/sessions"
)

// failure is an error that has yet to end its run.
type failure struct {
	Life
	at time.Time
}

// Result is how a run ended.
type Result struct {
	Status sessions.Status
	// Text is the answer, and Error why the run failed.
	Text, Error string
}

// suppress reports whether a lifecycle event belongs to an attempt that is over.
func (d *Dispatcher) suppress(r *run, e Event) bool {
	if e.Generation == 0 || r.generation == 0 {
		return false
	}
	isStart := e.Life.Phase == PhaseStart
	outdated := e.Generation < r.generation || e.Generation > r.generation && !isStart
	cutShort := e.Generation == r.interrupted && (isStart || e.Life.StopReason == "restart")
	if !outdated && !cutShort {
		return false
	}
	if e.Seq == r.seq+1 {
		r.seq++
	}
	if !outdated && !isStart {
		delete(d.runs, r.Run)
	}
	return true
}

func (d *Dispatcher) lifecycle(r *run, e Event, now time.Time) {
	switch life := e.Life; {
	case life.Phase == PhaseStart:
		r.muted = r.muted || life.Revival && r.startedAt == 0 && r.failure == nil
		r.generation, r.startedAt, r.failure = e.Generation, cmp.Or(r.startedAt, e.AtMilli), nil
		d.flushAgent(r, now)
		d.agentEvent(r, e, life, false)
		d.announce(r, PhaseStart, e.AtMilli)
	case life.Phase == PhaseError:
		d.flushAll(r, now)
		d.agentEvent(r, e, life, false)
		r.failure = &failure{life, time.UnixMilli(e.AtMilli)}
		if life.EndedAt != 0 || life.Aborted || r.muted || d.config.ErrorGrace <= 0 {
			d.fail(r, now)
			return
		}
		r.failure.at = r.failure.at.Add(d.config.ErrorGrace)
		d.wake(r.failure.at)
	case life.Aborted:
		d.flushAll(r, now)
		d.terminal(r, "aborted", e.AtMilli, func(p *chatPayload) { p.StopReason = life.StopReason })
		d.agentEvent(r, e, life, false)
		d.finalise(r, PhaseEnd, Result{Status: sessions.Killed}, e.AtMilli, now)
	default:
		d.flushAgent(r, now)
		d.agentEvent(r, e, life, false)
		d.flush(r, &r.answer, now)
		d.terminal(r, "final", e.AtMilli, func(p *chatPayload) { p.StopReason = life.StopReason })
		d.finalise(r, PhaseEnd, Result{Status: sessions.Done}, e.AtMilli, now)
	}
}

// fail ends a run with the error that it was waiting on.
func (d *Dispatcher) fail(r *run, now time.Time) {
	result, kind, at := Result{Status: sessions.Failed, Error: r.failure.Error}, "unknown", r.failure.at.UnixMilli()
	if r.failure.TimedOut {
		result.Status, kind = sessions.TimedOut, "timeout"
	}
	d.flushAll(r, now)
	d.terminal(r, "error", at, func(p *chatPayload) {
		p.ErrorMessage, p.ErrorKind, p.Message = result.Error, kind, reply("Error: "+result.Error, at)
	})
	d.finalise(r, PhaseError, result, at, now)
}

// terminal sends the run's one last chat event.
func (d *Dispatcher) terminal(r *run, state string, atMilli int64, complete func(*chatPayload)) {
	d.step(r)
	d.publish(r, &output{event: eventChat, payload: func() any {
		p := d.chatPayload(r, state, r.seq)
		if len(r.answer.buffer) > 0 {
			p.Message = reply(string(r.answer.buffer), atMilli)
		}
		complete(&p)
		return p
	}})
	r.ended = true
}

func (d *Dispatcher) finalise(r *run, phase string, result Result, atMilli int64, now time.Time) {
	delete(d.runs, r.Run)
	d.keepRecipients(r.Run, now.Add(recipientsAfterEnd))
	if d.watched(r) {
		d.rowOf(r).LastRun = sessions.LastRun{Status: result.Status, StartedAt: r.startedAt, EndedAt: atMilli, Aborted: result.Status == sessions.Killed}
	}
	d.announce(r, phase, atMilli)
	if result.Text = string(r.answer.buffer); result.Status == sessions.Done && result.Text != "" {
		d.message(r, sessions.TextMessage("assistant", result.Text, atMilli))
	}
	for _, w := range r.waiters {
		w.ended(result)
	}
}

// underWay is what another dispatcher needs to take up a run. If an error is pending, its time is when that is due.
func (r *run) underWay() Event {
	e := Event{Run: r.Run, Stream: streamUnderWay, Seq: r.seq, Generation: r.generation, Text: string(r.answer.buffer)}
	if r.failure != nil {
		e.Life, e.AtMilli = r.failure.Life, r.failure.at.UnixMilli()
	}
	e.Life.StartedAt, e.Life.Revival = r.startedAt, r.muted
	return e
}

// takeUp starts from the middle of a run.
func (d *Dispatcher) takeUp(r *run, e Event) {
	r.generation, r.startedAt, r.muted, r.prompted = e.Generation, e.Life.StartedAt, e.Life.Revival, true
	r.answer.set(e)
	r.answer.markSent()
	if e.Life.Phase == PhaseError {
		r.failure = &failure{e.Life, time.UnixMilli(e.AtMilli)}
		d.wake(r.failure.at)
	}
}
