package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// Tunnels is the tunnels of all agents, on whichever node.
type Tunnels struct{ *Node }

// Find is the tunnel's.
func (n Tunnels) Find(slugOrLabel string) (tunnels.Tunnel, error) {
	_, t, err := n.find(slugOrLabel)
	return t, err
}

func (n Tunnels) find(name string) (agents.ID, tunnels.Tunnel, error) {
	for _, m := range n.Hub.Retained(delivery.SlotTunnels) {
		for _, t := range m.Body.(tunnels.State).Tunnels {
			if t.AnswersTo(name, time.Now()) {
				return m.Agent, t, nil
			}
		}
	}
	return "", tunnels.Tunnel{}, tunnels.ErrNotFound
}

// Open is the tunnel's.
func (n Tunnels) Open(slug string, isSocket bool) (ports.TunnelStream, error) {
	agent, _, err := n.find(slug)
	if err != nil {
		return nil, err
	}
	switch r := n.route(agent); {
	case n.visits.Err() != nil:
		return nil, tunnels.ErrShutdown
	case !Agents(n).Online(agent) || !r.found():
		return nil, agents.ErrOffline
	case r.peer == nil:
		return n.local.Tunnels.Open(slug, isSocket)
	default:
		st := &farStream{route: r, call: r.peer.calls.newID()}
		ctx, cancel := context.WithTimeout(n.ctx, patience)
		defer cancel()
		if st.release, err = r.peer.hold(ctx, st.call, agent, openTunnel{slug, isSocket}); err != nil {
			return nil, asOffline(err)
		}
		return st, nil
	}
}

type openTunnel struct {
	Slug     string
	IsSocket bool
}

func (q openTunnel) answer(c *call) error {
	st, err := c.node.local.Tunnels.Open(q.Slug, q.IsSocket)
	if err == nil {
		c.keep(st, func() { st.Close(false) })
	}
	return err
}

// farStream is a stream on another node. Each frame is asked for, so what a visitor has yet to read waits there, under its limits.
type farStream struct {
	route   route
	call    uint64
	release func()
}

func (st *farStream) Send(ctx context.Context, frame tunnels.Frame) error {
	_, err := st.ask(ctx, tunnelSend{st.call, frame})
	return err
}

func (st *farStream) Receive(ctx context.Context) (tunnels.Frame, error) {
	return st.ask(ctx, tunnelReceive{st.call})
}

func (st *farStream) ask(ctx context.Context, q question) (tunnels.Frame, error) {
	visits := st.route.seat.visits
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(visits, cancel)()
	frame, err := fetch[tunnels.Frame](asking, st.route, q)
	switch {
	case err != nil && visits.Err() != nil:
		return frame, tunnels.ErrShutdown
	case passing(err), errors.Is(err, context.Canceled) && ctx.Err() == nil:
		return frame, tunnels.ErrClosed
	}
	return frame, err
}

func (st *farStream) Close(complete bool) {
	st.route.peer.send(tunnelClose{st.call, complete})
	st.release()
}

type (
	tunnelSend struct {
		Call  uint64
		Frame tunnels.Frame
	}
	tunnelReceive struct{ Call uint64 }
	tunnelClose   struct {
		Call     uint64
		Complete bool
	}
)

func (q tunnelSend) answer(c *call) error {
	st, open := handleOf[ports.TunnelStream](c.from, q.Call)
	if !open {
		return tunnels.ErrClosed
	}
	return st.Send(c.ctx, q.Frame)
}

func (q tunnelReceive) answer(c *call) error {
	st, open := handleOf[ports.TunnelStream](c.from, q.Call)
	if !open {
		return tunnels.ErrClosed
	}
	frame, err := st.Receive(c.ctx)
	if err == nil {
		c.reply(frame)
	}
	return err
}

func (m tunnelClose) arrive(p *peer) {
	if st, open := handleOf[ports.TunnelStream](p, m.Call); open {
		st.Close(m.Complete)
	}
}

// Stop is the tunnel's: it ends this node's visitors' streams, and those that it serves.
func (n Tunnels) Stop() {
	n.endVisits()
	n.local.Tunnels.Stop()
}
