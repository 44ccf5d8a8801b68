package tunnel

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// The protocol has no flow control, so what a visitor has yet to read waits here.
const (
	maxStreamsPerTunnel = 128
	maxUnreadPerStream  = 32 << 20
	maxUnreadPerAgent   = 128 << 20
)

// stream is a ports.TunnelStream. Its fields below arrived are guarded by Service.mu.
type stream struct {
	service *Service
	owner   *owner
	id      string
	slug    string
	ended   chan struct{}
	arrived chan struct{}

	frames []tunnels.Frame
	unread int
	cause  error
}

func (o *owner) streamsOf(slug string) (n int) {
	for _, st := range o.streams {
		if st.slug == slug {
			n++
		}
	}
	return n
}

// Open starts a visitor's stream.
func (s *Service) Open(slug string, isSocket bool) (ports.TunnelStream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, t, err := s.find(slug)
	switch {
	case err != nil:
		return nil, err
	case s.stopped:
		return nil, tunnels.ErrShutdown
	case !o.online:
		return nil, agents.ErrOffline
	case o.streamsOf(t.Slug) >= maxStreamsPerTunnel:
		return nil, tunnels.ErrBusy
	}
	st := &stream{service: s, owner: o, id: "h-" + uuid.NewString(), slug: t.Slug, ended: make(chan struct{}), arrived: make(chan struct{}, 1)}
	if isSocket {
		st.id = "w" + st.id[1:]
	}
	o.streams[st.id] = st
	return st, nil
}

// Frame takes a frame from an agent. Streams are looked up among that agent's own, so a forged id finds none.
func (s *Service) Frame(agent agents.ID, f tunnels.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.owners[agent]
	if p := o.probe; p != nil && f.Kind == tunnels.Pong && f.StreamID == p.id {
		s.endProbe(o, tunnels.Health{Status: "ok", RTTMilli: uint32(time.Since(p.sent).Milliseconds())})
		return
	}
	st, bytes := o.streams[f.StreamID], f.Bytes()
	if st == nil {
		return
	}
	if st.unread+bytes > maxUnreadPerStream || o.unread+bytes > maxUnreadPerAgent {
		s.usage.TunnelBacklogs.Add(1)
		st.dropUnread()
		st.cancel(tunnels.ErrBacklog)
		return
	}
	st.frames = append(st.frames, f)
	st.account(bytes)
	select {
	case st.arrived <- struct{}{}:
	default:
	}
}

func (st *stream) account(bytes int) {
	st.unread += bytes
	st.owner.unread += bytes
}

func (st *stream) dropUnread() {
	st.frames = nil
	st.account(-st.unread)
}

func (st *stream) end(cause error) {
	if st.cause == nil {
		st.cause = cause
		delete(st.owner.streams, st.id)
		close(st.ended)
	}
}

// cancel ends the stream and tells the agent, unless it has ended.
func (st *stream) cancel(cause error) {
	if st.cause == nil {
		st.end(cause)
		_ = st.service.agents.Send(st.owner.agent, frameMessage(tunnels.Frame{StreamID: st.id, Kind: tunnels.Cancel, Error: cause.Error()}))
	}
}

func frameMessage(f tunnels.Frame) *ports.Message {
	return &ports.Message{RequestID: "tunnel-frame-" + uuid.NewString(), Body: f}
}

func (st *stream) Send(ctx context.Context, f tunnels.Frame) error {
	select {
	case <-st.ended:
		return st.cause
	default:
	}
	f.StreamID = st.id
	m, written := frameMessage(f), make(chan struct{})
	m.Written = func() { close(written) }
	if err := st.service.agents.Send(st.owner.agent, m); err != nil {
		return err
	}
	overdue := time.NewTimer(st.service.config.SendTimeout)
	defer overdue.Stop()
	select {
	case <-written:
		return nil
	case <-st.ended:
		return st.cause
	case <-overdue.C:
		return agents.ErrTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (st *stream) Receive(ctx context.Context) (tunnels.Frame, error) {
	for {
		if f, ok, err := st.next(); ok || err != nil {
			return f, err
		}
		select {
		case <-st.arrived:
		case <-st.ended:
		case <-ctx.Done():
			return tunnels.Frame{}, ctx.Err()
		}
	}
}

func (st *stream) next() (f tunnels.Frame, ok bool, err error) {
	st.service.mu.Lock()
	defer st.service.mu.Unlock()
	if len(st.frames) == 0 {
		return f, false, st.cause
	}
	f, st.frames[0] = st.frames[0], tunnels.Frame{}
	st.frames = st.frames[1:]
	st.account(-f.Bytes())
	return f, true, nil
}

func (st *stream) Close(complete bool) {
	st.service.mu.Lock()
	defer st.service.mu.Unlock()
	if st.dropUnread(); complete {
		st.end(tunnels.ErrClosed)
	} else {
		st.cancel(tunnels.ErrClosed)
	}
}
