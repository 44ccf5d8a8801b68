package delivery

import (
	"context"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

const (
	// maxTasks is the backlog at which commits wait for the router. It never waits for a client, so only the processor can fall behind.
	maxTasks = 16384
	// maxWaitingTasks is how many gather before the router is woken for nobody's sake.
	maxWaitingTasks = 128
)

// RouterConfig holds the settings of the clients that a Router serves.
type RouterConfig struct {
	routing.Config
	TickPeriod time.Duration
}

// Sessions is what a Router needs to know of sessions. It is called on the router's goroutine.
type Sessions interface {
	routing.Storage
	// Updated hears what became of a command, before the events that follow from it go out.
	Updated(agent agents.ID, update runs.Update)
}

// Task runs on the router's goroutine, in order with the events of runs. It must not wait for a peer.
type Task = func(d *routing.Dispatcher, now time.Time)

// Router is the part of a Hub that serves JSON clients and nodes. It owns the one
// dispatcher, on a goroutine of its own, so that throttling and lookups never delay a protobuf viewer.
type Router struct {
	config   RouterConfig
	hub      *Hub
	sessions Sessions      // owned by Run
	ready    chan struct{} // has a value while there may be tasks

	mu      sync.Mutex
	drained sync.Cond
	tasks   []Task
	unheard bool // the dispatcher has no client, and no task that could add one
	lifts   int
}

// NewRouter adds a router to a hub that has no viewers yet.
func NewRouter(hub *Hub, config RouterConfig, usage *ports.Usage) *Router {
	config.Dropped = func() { usage.DroppedFrames.Add(1) }
	r := &Router{config: config, hub: hub, ready: make(chan struct{}, 1)}
	r.drained.L, hub.router = &r.mu, r
	return r
}

// Do queues a task. It never waits.
func (r *Router) Do(task Task) { r.queue(false, task) }

func (r *Router) queue(mayWait bool, task Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tasks = append(r.tasks, task); mayWait && r.unheard && len(r.tasks) < maxWaitingTasks {
		return
	}
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// Wait is Do that returns once the task has run. Run must outlast its callers.
func (r *Router) Wait(task Task) {
	done := make(chan struct{})
	r.Do(func(d *routing.Dispatcher, now time.Time) {
		task(d, now)
		close(done)
	})
	<-done
}

// Settle waits a little, in a cluster, for the dispatcher to learn of the runs that a new client can hear.
func (r *Router) Settle() {
	if r.hub.peers != nil {
		r.hub.peers.Settle()
	}
}

func (r *Router) awaitRoom() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.tasks) > maxTasks && r.lifts == 0 {
		r.drained.Wait()
	}
}

// LiftLimit lets steps past a full backlog until restore is called. It is
// for a question that the router may be waiting on, whose answer comes behind steps.
func (r *Router) LiftLimit() (restore func()) {
	add := func(lifts int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.lifts += lifts
		r.drained.Broadcast()
	}
	add(1)
	return func() { add(-1) }
}

func (r *Router) take(step routing.Committed, updates []runs.Update) {
	// Text that no client hears can wait for company, which spares each token the waking of a thread.
	onlyText := len(step.Notes)+len(step.Unseen)+len(updates) == 0
	r.queue(onlyText, func(d *routing.Dispatcher, now time.Time) {
		for _, update := range updates {
			r.sessions.Updated(step.Agent, update)
			d.Rebound(sessions.KeyOf(step.Agent, update.Session))
		}
		d.Take(step, now)
	})
}

// Run serves tasks and timers until ctx ends.
func (r *Router) Run(ctx context.Context, storage Sessions) {
	if r.sessions = storage; r.hub.peers != nil {
		r.config.Interested = r.hub.peers.Listened
	}
	d := routing.New(r.config.Config, storage)
	tick, timer := time.NewTicker(r.config.TickPeriod), time.NewTimer(0)
	defer tick.Stop()
	defer timer.Stop()
	for armedFor := (time.Time{}); ; {
		select {
		case <-r.ready:
			r.serve(d)
		case <-timer.C:
			armedFor = time.Time{}
			r.serve(d)
			d.Tick(time.Now())
		case now := <-tick.C:
			r.serve(d)
			d.Broadcast("tick", map[string]int64{"ts": now.UnixMilli()})
		case <-ctx.Done():
			r.serve(d)
			return
		}
		if wakeAt := d.WakeAt(); !wakeAt.IsZero() && !wakeAt.Equal(armedFor) {
			armedFor = wakeAt
			timer.Reset(time.Until(wakeAt))
		}
	}
}

func (r *Router) serve(d *routing.Dispatcher) {
	r.mu.Lock()
	tasks := r.tasks
	r.tasks, r.unheard = nil, false
	r.drained.Broadcast()
	r.mu.Unlock()
	for _, task := range tasks {
		now := time.Now()
		d.Tick(now)
		task(d, now)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unheard = d.Deserted()
}

// AnnounceShutdown tells every client that the gateway is about to close its link.
func (r *Router) AnnounceShutdown() {
	r.Wait(func(d *routing.Dispatcher, _ time.Time) {
		d.Broadcast("shutdown", map[string]string{"reason": ports.CloseShutdown.Text})
	})
}
