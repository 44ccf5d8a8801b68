package socket

import (
	"errors"
	"slices"
	"time"

	"github.com/patchbay/patchbay/ports"
)

// Class decides a frame's place in line and whose budget it uses.
type Class uint8

// Control frames go first and Bulk last. Data, Events and Exempt share one line, in order.
const (
	beat Class = iota // a WebSocket ping or pong, which may also go between a message's fragments
	Control
	Data
	Events
	Exempt // has no limit
	Bulk
	classCount
)

const (
	beatLane = iota
	controlLane
	dataLane
	bulkLane
	laneCount
)

var laneOf = [classCount]int{beat: beatLane, Control: controlLane, Data: dataLane, Events: dataLane, Exempt: dataLane, Bulk: bulkLane}

const maxBeatBytes = 16 << 10

// frameOverhead makes many small frames count for the memory that they take.
const frameOverhead = 160

// Limits is how many bytes of each class may wait. A frame always fits while none of its class waits.
type Limits struct{ Control, Data, Events, Bulk int }

// Frame is one or more whole WebSocket messages: Head, Body and Tail, or else what Build returns.
type Frame struct {
	Class            Class
	Head, Body, Tail []byte
	// Fragmented means that Head and Body are one message's bare payload, which the writer frames in pieces.
	Fragmented bool
	// Urgent lets a frame use twice its class's limit.
	Urgent bool
	// Build puts off the encoding, of about BuildBytes, until the writer gets to it.
	Build      func() []byte
	BuildBytes int
	// Message, if set, gives the frame's expiry and hears when it is written.
	Message *ports.Message
}

func (f *Frame) cost() int {
	return frameOverhead + len(f.Head) + len(f.Body) + len(f.Tail) + f.BuildBytes
}

func (f *Frame) expired() bool {
	return f.Message != nil && !f.Message.Expires.IsZero() && time.Now().After(f.Message.Expires)
}

// lane is a FIFO that holds next to no memory while it is empty.
type lane struct {
	frames []Frame
	next   int
}

func (l *lane) pushFront(f Frame) { l.frames = slices.Insert(l.frames, l.next, f) }

func (l *lane) pop() (f Frame, ok bool) {
	if l.next == len(l.frames) {
		return f, false
	}
	f, l.frames[l.next] = l.frames[l.next], Frame{}
	l.next++
	const keptCapacity = 4
	switch {
	case l.next == len(l.frames) && cap(l.frames) > keptCapacity:
		*l = lane{}
	case l.next*2 >= len(l.frames):
		l.frames, l.next = slices.Delete(l.frames, 0, l.next), 0
	}
	return f, true
}

// Queue adds a frame without waiting. It returns ports.ErrFull or ports.ErrClosed.
func (c *Conn) Queue(f Frame) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing.Load() {
		return ports.ErrClosed
	}
	limit := [classCount]int{beat: maxBeatBytes, Control: c.limits.Control, Data: c.limits.Data, Events: c.limits.Events, Bulk: c.limits.Bulk}[f.Class]
	if f.Urgent {
		limit *= 2
	}
	if waiting := c.queued[f.Class]; f.Class != Exempt && waiting > 0 && waiting+f.cost() > limit {
		c.endpoint.Usage.QueueOverflows.Add(1)
		return ports.ErrFull
	}
	c.queued[f.Class] += f.cost()
	l := &c.lanes[laneOf[f.Class]]
	l.frames = append(l.frames, f)
	c.wakeWriter()
	return nil
}

// QueueOrClose is Queue for a frame that must not be lost while the link lives.
func (c *Conn) QueueOrClose(f Frame) error {
	err := c.Queue(f)
	if errors.Is(err, ports.ErrFull) {
		c.Close(ports.CloseSlow)
		return ports.ErrClosed
	}
	return err
}

// Withdraw takes back the waiting Events frames whose message is unwanted.
func (c *Conn) Withdraw(unwanted func(*ports.Message) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := &c.lanes[dataLane]
	*l = lane{frames: slices.DeleteFunc(l.frames[l.next:], func(f Frame) bool {
		if f.Class != Events || !unwanted(f.Message) {
			return false
		}
		c.queued[Events] -= f.cost()
		return true
	})}
}

// pop takes the next frame of the lanes up to last.
func (c *Conn) pop(last int) (Frame, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range last + 1 {
		if f, ok := c.lanes[i].pop(); ok {
			c.queued[f.Class] -= f.cost()
			return f, true
		}
	}
	return Frame{}, false
}

// discard empties the lanes from first on. The caller holds mu.
func (c *Conn) discard(first int) {
	clear(c.lanes[first:])
	for class, l := range laneOf {
		if l >= first {
			c.queued[class] = 0
		}
	}
}

// Unsent is how many bytes wait to be written.
func (c *Conn) Unsent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.queuedBytes()
}

// queuedBytes is 0 exactly when nothing waits. The caller holds mu.
func (c *Conn) queuedBytes() (n int) {
	for _, bytes := range c.queued {
		n += bytes
	}
	return n
}
