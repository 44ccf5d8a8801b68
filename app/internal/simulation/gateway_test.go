//go:build !race

package simulation

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing/synctest"
	"time"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// gateway is one life of the process.
type gateway struct {
	*chat.Service
	hub      *delivery.Hub
	presence *presence.Service
	disk     *disk
	ctx      context.Context
	stop     func()
	running  sync.WaitGroup
}

func (w *world) boot() {
	log := slog.New(slog.DiscardHandler)
	g := &gateway{hub: delivery.NewHub(), disk: &disk{Journal: w.model}}
	g.presence = presence.New(g.hub, log)
	timeouts := chat.Timeouts{Prepare: 2 * time.Second, Timeouts: runs.Timeouts{Delivery: 5 * time.Second, Startup: 15 * time.Second}}
	g.Service = chat.New(g.disk, g.hub, g.presence, timeouts, new(ports.Usage), log)
	g.presence.Observe(g.AgentChanged)
	g.ctx, g.stop = context.WithCancel(w.t.Context())
	err := g.Load(g.ctx)
	w.check(err == nil, "load: %v", err)
	g.running.Go(func() { g.Run(g.ctx) })
	w.gateway = g
	for _, v := range w.viewers {
		v.dial()
		synctest.Wait()
	}
}

// halt ends the process. last is what becomes of a commit that is under way.
func (w *world) halt(last condition) {
	g := w.gateway
	g.disk.set(func() { g.disk.condition = last })
	w.line.cut()
	for _, v := range w.viewers {
		v.outbox.Close(ports.CloseShutdown)
	}
	synctest.Wait()
	g.disk.release()
	synctest.Wait()
	g.stop()
	g.running.Wait()
}

func (w *world) restart(last condition) {
	w.halt(last)
	w.boot()
}

type condition int

const (
	working condition = iota
	commitLost
	commitUnrevealed // the next is stored, and the process dies before it can tell anyone
)

var errDisk = errors.New("the disk failed")

// disk is the journal as one process sees it.
type disk struct {
	ports.Journal
	mu        sync.Mutex
	condition condition
	stalled   chan struct{}
}

func (d *disk) Commit(ctx context.Context, changes []journal.Change) error {
	var stalled chan struct{}
	if d.set(func() { stalled = d.stalled }); stalled != nil {
		<-stalled
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch d.condition {
	case working:
		return d.Journal.Commit(ctx, changes)
	case commitUnrevealed:
		d.condition = commitLost
		_ = d.Journal.Commit(ctx, changes)
	}
	return errDisk
}

func (d *disk) set(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *disk) fail() { d.set(func() { d.condition = commitLost }) }

func (d *disk) stall() {
	d.set(func() {
		if d.stalled == nil {
			d.stalled = make(chan struct{})
		}
	})
}

func (d *disk) release() {
	d.set(func() {
		if d.stalled != nil {
			close(d.stalled)
			d.stalled = nil
		}
	})
}

// repair lets a stalled commit meet the disk as it is, and then mends the disk.
func (d *disk) repair() {
	d.release()
	synctest.Wait()
	d.set(func() { d.condition = working })
}
