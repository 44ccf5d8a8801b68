package cluster

import (
	"context"
	"errors"
	"sync"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/domain/agents"
)

// question is a request for the node that holds an agent. answer runs there, and may wait.
type question interface{ answer(c *call) error }

// call is a question that is being answered.
type call struct {
	ctx  context.Context // ends when the asker no longer cares
	node *Node
	from *peer // nil if this node asks
	id   uint64

	agent agents.ID
	chat  *chat.Service
	// reply gives the result at this very point among the messages to the asker. It is called at most once, before answer returns.
	reply func(result any)
}

// serve answers a question. If the chat has stopped meanwhile, the asker should try the agent's next.
func (c *call) serve(q question) error {
	err := q.answer(c)
	if errors.Is(err, chat.ErrJournal) && (c.node.ctx.Err() != nil || c.node.route(c.agent).chat != c.chat) {
		return errMoved
	}
	return err
}

// calls is the questions that are open on one line, in both directions.
type calls struct {
	mu      sync.Mutex
	lastID  uint64
	asked   map[uint64]func(answer)
	served  map[uint64]context.CancelFunc
	handles map[uint64]any // what lasting questions of the peer have opened
}

type (
	request struct {
		ID       uint64
		Agent    agents.ID
		Question question
		// Lasting keeps the call's context alive after the answer, until it is withdrawn.
		Lasting bool
	}
	answer struct {
		ID     uint64
		Result any
		Fault  *fault
	}
	withdrawal struct{ ID uint64 }
)

func (c *calls) newID() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	return c.lastID
}

func put[V any](c *calls, table *map[uint64]V, id uint64, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if *table == nil {
		*table = map[uint64]V{}
	}
	(*table)[id] = value
}

func take[V any](c *calls, table *map[uint64]V, id uint64) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, found = (*table)[id]
	delete(*table, id)
	return value, found
}

func (c *calls) endAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cancel := range c.served {
		cancel()
	}
}

// ask waits for the answer to a request. then gets a result in order with the peer's other messages, and must not wait.
func (p *peer) ask(ctx context.Context, r request, then func(result any) error) (err error) {
	answered := make(chan error, 1)
	put(&p.calls, &p.calls.asked, r.ID, func(a answer) {
		if a.Fault != nil {
			answered <- a.Fault
		} else {
			answered <- then(a.Result)
		}
	})
	p.send(r)
	select {
	case err := <-answered:
		return err
	case <-p.down:
		err = errLineDown
	case <-ctx.Done():
		err = ctx.Err()
	}
	if _, open := take(&p.calls, &p.calls.asked, r.ID); !open {
		return <-answered
	}
	p.send(withdrawal{r.ID})
	return err
}

// hold asks a lasting question. What that opens stays open until release is called or the line goes down.
func (p *peer) hold(ctx context.Context, id uint64, agent agents.ID, q question) (release func(), err error) {
	if err := p.ask(ctx, request{ID: id, Agent: agent, Question: q, Lasting: true}, ignore); err != nil {
		return nil, err
	}
	return func() { p.send(withdrawal{id}) }, nil
}

func ignore(any) error { return nil }

// keep makes handle known under a lasting call's id, and calls release when the call ends.
func (c *call) keep(handle any, release func()) {
	calls := &c.from.calls
	put(calls, &calls.handles, c.id, handle)
	c.node.spawn(func() {
		<-c.ctx.Done()
		take(calls, &calls.handles, c.id)
		release()
	})
}

// handleOf returns what keep was given, or false if the call has ended.
func handleOf[T any](p *peer, id uint64) (T, bool) {
	p.calls.mu.Lock()
	defer p.calls.mu.Unlock()
	handle, ok := p.calls.handles[id].(T)
	return handle, ok
}

func (r request) arrive(p *peer) {
	n := p.node
	ctx, cancel := context.WithCancel(n.ctx)
	put(&p.calls, &p.calls.served, r.ID, cancel)
	n.spawn(func() {
		replied := false
		c := &call{ctx: ctx, node: n, from: p, id: r.ID, agent: r.Agent, chat: n.route(r.Agent).chat, reply: func(result any) {
			replied = true
			p.send(answer{ID: r.ID, Result: result})
		}}
		err := errMoved
		if c.chat != nil || r.Agent == "" {
			err = c.serve(r.Question)
		}
		if !replied {
			p.send(answer{ID: r.ID, Fault: faultOf(err)})
		}
		if err != nil || !r.Lasting {
			withdrawal{r.ID}.arrive(p)
		}
	})
}

func (a answer) arrive(p *peer) {
	if deliver, open := take(&p.calls, &p.calls.asked, a.ID); open {
		deliver(a)
	}
}

func (w withdrawal) arrive(p *peer) {
	if cancel, open := take(&p.calls, &p.calls.served, w.ID); open {
		cancel()
	}
}
