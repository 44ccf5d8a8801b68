package runs

import (
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/journal"
)

const (
	cancelLimit     = 15 * time.Second
	unreportedLimit = 15 * time.Second
	staleLimit      = 10 * time.Minute
	offlineLimit    = 30 * time.Minute

	// restartGrace is added to the short timers after a restart, until the agent is back.
	restartGrace = time.Minute
	// resendDelay lets a returning agent report its runs first. It forgets a
	// command when the run ends, so an early resend could run it twice.
	resendDelay = time.Second

	eventRetention = 10 * time.Minute
	draftRetention = 5 * time.Minute
	idleRetention  = 30 * time.Minute // of a run that was mentioned and never started
	// An agent resends an unacknowledged terminal whenever it returns, so runs are remembered long.
	runRetention = 24 * time.Hour
)

// The endings that the gateway decides on, in the words that stock clients show.
var (
	startupTimedOut = Ending{Status: statusFailed, ErrorCode: "startup_timeout", Message: "The desktop app did not start the remote chat request. Please retry."}
	cancelTimedOut  = Ending{Status: statusCancelled, ErrorCode: "cancel_timeout", Message: "The desktop runtime did not confirm the cancellation in time."}
	runLost         = Ending{Status: statusFailed, ErrorCode: "desktop_run_lost", Message: "The desktop runtime stopped reporting this run."}
	runStale        = Ending{Status: statusFailed, ErrorCode: "stale_run", Message: runLost.Message}
	agentGone       = Ending{Status: statusFailed, ErrorCode: "agent_offline", Message: "The desktop agent went offline during this run."}
)

func undelivered(cause error) Ending {
	return Ending{Status: statusFailed, ErrorCode: "desktop_runtime_unavailable", Message: cause.Error()}
}

// timer is the watchdog that a run is under. It has at most one.
type timer uint8

const (
	noTimer timer = iota
	deliveryTimer
	startupTimer
	cancelTimer
)

func (c *Conversation) arm(r *run, t timer) {
	limits := [...]time.Duration{deliveryTimer: c.timeouts.Delivery, startupTimer: c.timeouts.Startup, cancelTimer: cancelLimit}
	r.timer, r.deadline = t, c.now.Add(limits[t])
}

// rearm starts the watchdog that r's state calls for, with extra time.
func (c *Conversation) rearm(r *run, extra time.Duration) {
	switch {
	case r.State == Cancelling:
		c.arm(r, cancelTimer)
	case r.Key == "" || r.State != Queued && r.State != waiting:
		return
	case r.Unheard:
		c.arm(r, deliveryTimer)
	default:
		c.arm(r, startupTimer)
	}
	r.deadline = r.deadline.Add(extra)
}

func (c *Conversation) nextDeadline() (next time.Time) {
	consider := func(t time.Time) {
		if !t.IsZero() && (next.IsZero() || t.Before(next)) {
			next = t
		}
	}
	consider(c.handover.until)
	for _, r := range c.runs {
		consider(r.alertAt)
		consider(r.expiresAt())
		if consider(r.resendAt); r.timer != noTimer {
			consider(r.deadline)
		}
	}
	return next
}

// Tick runs the timers that are due.
type Tick struct{ Online bool }

func (t Tick) apply(c *Conversation) {
	for _, r := range slices.Clone(c.runs) {
		if r.timer != noTimer && !c.now.Before(r.deadline) {
			c.giveUp(r, t.ending(r.timer))
		}
		if c.due(r.expiresAt()) {
			c.expire(r)
		}
		if c.due(r.alertAt) {
			c.alert(r)
		}
		if c.due(r.resendAt) {
			r.resendAt = time.Time{}
			c.order(r)
		}
	}
}

func (c *Conversation) due(at time.Time) bool { return !at.IsZero() && !c.now.Before(at) }

func (t Tick) ending(due timer) Ending {
	switch {
	case due == cancelTimer:
		return cancelTimedOut
	case due == startupTimer:
		return startupTimedOut
	case t.Online:
		return undelivered(agents.ErrTimeout)
	}
	return undelivered(agents.ErrOffline)
}

// Restarted follows Restore. Downtime is not silence, so every timer starts again.
type Restarted struct{}

func (Restarted) apply(c *Conversation) {
	c.awaitsAgent = true
	for _, r := range c.runs {
		r.lastLife = c.now
		c.rearm(r, restartGrace)
		c.armAlert(r)
	}
}

// Connected says that the agent has a new link.
type Connected struct{ Reliable bool }

func (in Connected) apply(c *Conversation) {
	for _, r := range c.runs {
		if r.State.ended() {
			continue
		}
		if r.lastLife = c.now; r.Unheard || r.State == Cancelling {
			r.resendAt = c.now.Add(resendDelay)
		}
		if c.awaitsAgent && !c.handover.holds(r) {
			c.rearm(r, resendDelay)
		}
		if r.Started && !in.Reliable {
			r.Incomplete, r.wantsContent, r.dirty = true, true, true
		}
	}
	c.awaitsAgent = false
}

// Abandon ends every open run, because its agent has been deleted.
type Abandon struct{}

func (Abandon) apply(c *Conversation) {
	c.handover = handover{}
	for _, r := range slices.Clone(c.runs) {
		if r == c.current || r.timer != noTimer {
			c.finish(r, agentGone)
		} else if !r.State.ended() {
			c.conclude(r, lost, agentGone, 0)
		}
	}
}

// Sweep runs the slow timers and prunes. It is due about once a minute.
type Sweep struct{ Online bool }

func (s Sweep) apply(c *Conversation) {
	if r := c.current; r != nil {
		switch silence := c.now.Sub(r.lastLife); {
		case s.Online && silence >= staleLimit:
			c.finish(r, runStale)
		case !s.Online && silence >= offlineLimit:
			c.finish(r, agentGone)
		}
	}
	for _, r := range slices.Clone(c.runs) {
		if !c.outlived(r) {
			continue
		}
		if !r.State.ended() {
			c.conclude(r, lost, runStale, 0)
		}
		c.forget(r)
	}
	oldest := c.now.Add(-eventRetention).UnixMilli()
	c.window.Evict(func(e journal.Event) bool {
		spared := c.current != nil && c.current.StartedSeq != 0 && e.Seq >= c.current.StartedSeq
		return e.AtMilli < oldest && !spared
	})
	if len(c.runs) == 0 && c.workdir != "" {
		c.workdir = ""
		c.store(workdirRecord, nil)
	}
}

func (c *Conversation) outlived(r *run) bool {
	age := c.now.Sub(time.UnixMilli(r.ChangedAt))
	switch {
	case r == c.current || r.timer != noTimer || c.handover.holds(r) || r.State == dormant:
		return false
	case r.State == waiting:
		return c.now.Sub(r.lastLife) >= idleRetention
	case c.holdsDrafts() && r.State != parked && r.WaitUntil == 0:
		return age >= draftRetention
	}
	return age >= runRetention
}

// Shed gives up the window and the snapshot, because the agent's conversations hold too much in all.
type Shed struct{}

func (Shed) apply(c *Conversation) {
	c.window.Evict(func(journal.Event) bool { return true })
	if c.keepSnapshot(nil); c.current != nil {
		c.current.wantsContent = true
	}
}
