package memory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// Outbox is a ports.Outbox whose peer is the caller of Receive.
type Outbox struct {
	maxEventBytes int
	changed       chan struct{}

	mu            sync.Mutex
	control, data []*ports.Message
	reason        *ports.CloseReason
}

// NewOutbox returns an outbox that refuses chat events once maxEventBytes of them wait.
func NewOutbox(maxEventBytes int) *Outbox {
	return &Outbox{maxEventBytes: maxEventBytes, changed: make(chan struct{}, 1)}
}

// Send implements ports.Outbox.
func (o *Outbox) Send(m *ports.Message) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reason != nil {
		return ports.ErrClosed
	}
	switch body := m.Body.(type) {
	case ports.ChatEvents:
		if waiting := eventBytes(o.data...); waiting > 0 && waiting+eventBytes(m) > o.maxEventBytes {
			return ports.ErrFull
		}
		o.data = append(o.data, m)
	case ports.ChatReset:
		o.data = slices.DeleteFunc(o.data, func(queued *ports.Message) bool {
			events, ok := queued.Body.(ports.ChatEvents)
			return ok && queued.Agent == m.Agent && events.Conversation == body.Conversation
		})
		o.control = append(o.control, m)
	case ports.ChatAccepted, runs.Update:
		o.control = append(o.control, m)
	default:
		o.data = append(o.data, m)
	}
	o.signal()
	return nil
}

func eventBytes(messages ...*ports.Message) (n int) {
	for _, m := range messages {
		batch, _ := m.Body.(ports.ChatEvents)
		for _, e := range batch.Events {
			n += len(e.Payload)
		}
	}
	return n
}

// Close implements ports.Outbox.
func (o *Outbox) Close(reason ports.CloseReason) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reason == nil {
		o.reason = &reason
	}
	o.signal()
}

func (o *Outbox) signal() {
	select {
	case o.changed <- struct{}{}:
	default:
	}
}

// Reason is why the outbox was closed, or the zero value.
func (o *Outbox) Reason() (reason ports.CloseReason) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reason != nil {
		reason = *o.reason
	}
	return reason
}

// Receive waits for the next message. It returns ports.ErrClosed after the last, and is for one goroutine.
func (o *Outbox) Receive(ctx context.Context) (*ports.Message, error) {
	for {
		switch m, closed := o.pop(); {
		case m == nil && closed:
			return nil, ports.ErrClosed
		case m == nil:
			select {
			case <-o.changed:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		case m.Expires.IsZero() || time.Now().Before(m.Expires):
			if m.Written != nil {
				m.Written()
			}
			return m, nil
		}
	}
}

func (o *Outbox) pop() (m *ports.Message, closed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case len(o.control) > 0:
		m, o.control = o.control[0], o.control[1:]
	case len(o.data) > 0:
		m, o.data = o.data[0], o.data[1:]
	}
	return m, o.reason != nil
}
