package preview

import (
	"context"
	"errors"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
)

// The protocol has no flow control, so what a server has yet to read waits here.
const (
	maxStreams         = 128 * tunnels.MaxPerAgent // as many as a gateway opens
	maxUnreadPerStream = 40 << 20                  // a request's body has at most 32 MiB
	maxUnread          = 128 << 20
)

var errVisitorLeft = errors.New("the visitor left")

// stream is a ports.Visitor.
type stream struct {
	service    *Service
	id, target string
	send       func(context.Context, tunnels.Frame) error
	end        context.CancelCauseFunc
	arrived    chan struct{}

	// Guarded by Service.mu.
	frames []tunnels.Frame
	unread int
}

// Take handles a frame from the gateway without waiting, and returns the answer
// if there is one at once. A stream that it opens uses send until link ends.
func (s *Service) Take(link context.Context, frame tunnels.Frame, send func(context.Context, tunnels.Frame) error) (answer *tunnels.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	st, bytes := s.streams[frame.StreamID], frame.Bytes()
	switch {
	case frame.Kind == tunnels.Ping:
		return &tunnels.Frame{StreamID: frame.StreamID, Kind: tunnels.Pong}
	case st == nil && (frame.Kind == tunnels.RequestStart || frame.Kind == tunnels.Dial):
		if err := s.open(link, frame, send); err != nil {
			return failure(frame.StreamID, err)
		}
	case st == nil:
	case frame.Kind == tunnels.Cancel, frame.Kind == tunnels.Failure:
		st.end(errVisitorLeft)
	case st.unread+bytes > maxUnreadPerStream || s.unread+bytes > maxUnread:
		// Nothing may follow a frame that was lost.
		st.end(tunnels.ErrBacklog)
		s.forget(st)
	default:
		st.frames, st.unread, s.unread = append(st.frames, frame), st.unread+bytes, s.unread+bytes
		wake(st.arrived)
	}
	return nil
}

func failure(id string, cause error) *tunnels.Frame {
	return &tunnels.Frame{StreamID: id, Kind: tunnels.Failure, Error: cause.Error()}
}

func (s *Service) open(link context.Context, opening tunnels.Frame, send func(context.Context, tunnels.Frame) error) error {
	if err := s.gates.Require(agents.GateTunnels); err != nil {
		return err
	}
	address, err := s.list.Locate(opening.TargetURL, opening.Path, time.Now())
	if err != nil {
		return err
	}
	if len(s.streams) >= maxStreams {
		return tunnels.ErrBusy
	}
	ctx, end := context.WithCancelCause(link)
	st := &stream{service: s, id: opening.StreamID, target: opening.TargetURL, send: send, end: end, arrived: make(chan struct{}, 1)}
	s.streams[st.id] = st
	s.workers.Go(func() {
		defer end(nil)
		err := s.targets.Serve(ctx, address, opening, st)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		s.mu.Lock()
		s.forget(st)
		s.mu.Unlock()
		if err != nil && !errors.Is(err, errVisitorLeft) {
			_ = send(link, *failure(st.id, err)) // it fails only with the link, which ends the stream too
		}
	})
	return nil
}

func (s *Service) forget(st *stream) {
	if s.streams[st.id] == st {
		delete(s.streams, st.id)
	}
	s.unread, st.unread, st.frames = s.unread-st.unread, 0, nil
}

func (st *stream) Send(ctx context.Context, frame tunnels.Frame) error {
	frame.StreamID = st.id
	return st.send(ctx, frame)
}

func (st *stream) Receive(ctx context.Context) (tunnels.Frame, error) {
	for {
		if frame, ok := st.next(); ok {
			return frame, nil
		}
		select {
		case <-st.arrived:
		case <-ctx.Done():
			return tunnels.Frame{}, context.Cause(ctx)
		}
	}
}

func (st *stream) next() (frame tunnels.Frame, ok bool) {
	st.service.mu.Lock()
	defer st.service.mu.Unlock()
	if len(st.frames) == 0 {
		return frame, false
	}
	frame, st.frames[0] = st.frames[0], tunnels.Frame{}
	st.frames, st.unread, st.service.unread = st.frames[1:], st.unread-frame.Bytes(), st.service.unread-frame.Bytes()
	return frame, true
}
