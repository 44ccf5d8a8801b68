package presence

import (
	"context"
	"errors"
	"maps"
	"slices"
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
	then    func(ports.Reply, error)
	overdue *time.Timer
	unwatch func() bool // of the caller's context
}

// open reports false if the link has ended.
func (c *calls) open(ctx context.Context, id string, timeout time.Duration, then func(ports.Reply, error)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return false
	}
	if c.waiting == nil {
		c.waiting = map[string]pending{}
	}
	c.waiting[id] = pending{
		then:    then,
		overdue: time.AfterFunc(timeout, func() { c.settle(id, ports.Reply{}, agents.ErrTimeout) }),
		unwatch: context.AfterFunc(ctx, func() { c.settle(id, ports.Reply{}, ctx.Err()) }),
	}
	return true
}

// settle ends a call, unless something else has.
func (c *calls) settle(id string, reply ports.Reply, err error) {
	c.mu.Lock()
	call, waiting := c.waiting[id]
	delete(c.waiting, id)
	c.mu.Unlock()
	if waiting {
		call.overdue.Stop()
		call.unwatch()
		call.then(reply, err)
	}
}

func (c *calls) end() {
	c.mu.Lock()
	c.ended = true
	ids := slices.Collect(maps.Keys(c.waiting))
	c.mu.Unlock()
	for _, id := range ids {
		c.settle(id, ports.Reply{}, agents.ErrLeft)
	}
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

// Begin sends a request, and calls then once: with the reply that has its id, on the same link, or with
// why there is none. A reply comes in order with the agent's pushes, on its reader, so then must not wait.
func (s *Service) Begin(ctx context.Context, agent agents.ID, id string, body any, timeout time.Duration, then func(ports.Reply, error)) {
	s.online(agent).begin(ctx, id, body, timeout, then)
}

// Call is Begin that waits for the reply.
func (s *Service) Call(ctx context.Context, agent agents.ID, id string, body any, timeout time.Duration) (ports.Reply, error) {
	return s.online(agent).call(ctx, id, body, timeout)
}

// begin takes a nil link for an agent that is offline.
func (l *link) begin(ctx context.Context, id string, body any, timeout time.Duration, then func(ports.Reply, error)) {
	if l == nil || !l.calls.open(ctx, id, timeout, then) {
		then(ports.Reply{}, agents.ErrOffline)
	} else if err := l.send(&ports.Message{RequestID: id, Body: body, Expires: time.Now().Add(timeout)}); err != nil {
		l.calls.settle(id, ports.Reply{}, err)
	}
}

func (l *link) call(ctx context.Context, id string, body any, timeout time.Duration) (ports.Reply, error) {
	return AwaitReply(func(then func(ports.Reply, error)) { l.begin(ctx, id, body, timeout, then) })
}

// AwaitReply waits for the one call that begin makes to then.
func AwaitReply(begin func(then func(ports.Reply, error))) (reply ports.Reply, err error) {
	settled := make(chan struct{})
	begin(func(got ports.Reply, failure error) {
		reply, err = got, failure
		close(settled)
	})
	<-settled
	return reply, err
}

// Answer takes a reply that arrived on from. One that nobody waits for is dropped.
func (s *Service) Answer(from *ports.AgentLink, id string, reply ports.Reply) {
	if l := s.online(from.Presence.Agent); l != nil && l.AgentLink == from {
		l.calls.settle(id, reply, nil)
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
