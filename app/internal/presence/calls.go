package presence

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/ports"
)

// freshFor is how long one pong spares commands a ping of their own.
const freshFor = 2 * time.Second

var errWrongReply = errors.New("desktop agent returned an invalid chat runtime probe response")

// calls is the requests that one link has yet to answer.
type calls struct {
	mu      sync.Mutex
	waiting map[string]pending
	ended   bool
	wokenAt time.Time
}

type pending struct {
	answer   chan ports.Reply // closed if the link ends first
	answered func(*ports.Reply)
}

func (c *calls) open(id string, answered func(*ports.Reply)) chan ports.Reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := make(chan ports.Reply, 1)
	switch {
	case c.ended:
		close(answer)
	case c.waiting == nil:
		c.waiting = map[string]pending{id: {answer, answered}}
	default:
		c.waiting[id] = pending{answer, answered}
	}
	return answer
}

// take returns the zero value if nobody waits for id.
func (c *calls) take(id string) pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.waiting[id]
	delete(c.waiting, id)
	return call
}

func (c *calls) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.waiting {
		close(call.answer)
	}
	c.waiting, c.ended = nil, true
}

// Send queues a message for an agent. Nothing is held for one that is offline.
func (s *Service) Send(agent agents.ID, m *ports.Message) error {
	l := s.online(agent)
	if l == nil {
		return agents.ErrOffline
	}
	return l.send(m)
}

// Watch tells an agent every folder to watch. If that fails the link is gone, and the next one must be told.
func (s *Service) Watch(agent agents.ID, workdirs []string) {
	_ = s.Send(agent, &ports.Message{RequestID: "workspace-watch-" + uuid.NewString(), Body: ports.Watch{Workdirs: workdirs}})
}

func (l *link) send(m *ports.Message) error {
	switch err := l.Outbox.Send(m); {
	case errors.Is(err, ports.ErrFull):
		return agents.ErrBacklog
	case err != nil:
		return agents.ErrOffline
	}
	return nil
}

// Call sends a request and waits for the reply with its id, on the same link.
func (s *Service) Call(ctx context.Context, agent agents.ID, id string, body any, timeout time.Duration) (ports.Reply, error) {
	l := s.online(agent)
	if l == nil {
		return ports.Reply{}, agents.ErrOffline
	}
	return l.call(ctx, id, body, timeout)
}

func (l *link) call(ctx context.Context, id string, body any, timeout time.Duration) (ports.Reply, error) {
	request, _ := body.(ports.Request)
	answer := l.calls.open(id, request.Answered)
	defer l.calls.take(id)
	if err := l.send(&ports.Message{RequestID: id, Body: body, Expires: time.Now().Add(timeout)}); err != nil {
		return ports.Reply{}, err
	}
	overdue := time.NewTimer(timeout)
	defer overdue.Stop()
	select {
	case reply, ok := <-answer:
		if !ok {
			return reply, agents.ErrLeft
		}
		return reply, nil
	case <-overdue.C:
		return ports.Reply{}, agents.ErrTimeout
	case <-ctx.Done():
		return ports.Reply{}, ctx.Err()
	}
}

// Answer takes a reply that arrived on from. One that nobody waits for is dropped.
func (s *Service) Answer(from *ports.AgentLink, id string, reply ports.Reply) {
	if l := s.online(from.Presence.Agent); l != nil && l.AgentLink == from {
		call := l.calls.take(id)
		if call.answered != nil {
			call.answered(&reply)
		}
		if call.answer != nil {
			call.answer <- reply
		}
	}
}

// Wake pings an agent's chat runtime. With reuse, a recent pong on the same link will do.
func (s *Service) Wake(ctx context.Context, agent agents.ID, timeout time.Duration, reuse bool) error {
	l := s.online(agent)
	if l == nil {
		return agents.ErrOffline
	}
	l.calls.mu.Lock()
	fresh := time.Since(l.calls.wokenAt) < freshFor
	l.calls.mu.Unlock()
	if reuse && fresh {
		return nil
	}
	// A desktop wakes its chat runtime on this prefix.
	reply, err := l.call(ctx, "chat-runtime-wake-"+uuid.NewString(), ports.Ping{}, timeout)
	if err != nil {
		return err
	}
	if !reply.Pong {
		return errWrongReply
	}
	l.calls.mu.Lock()
	defer l.calls.mu.Unlock()
	l.calls.wokenAt = time.Now()
	return nil
}
