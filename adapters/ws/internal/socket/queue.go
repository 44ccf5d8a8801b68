package socket

import (
	"errors"
	"slices"
	"time"

	"github.com/patchbay/patchbay/ports"
)

// Class decides a frame's place in line and whose budget it uses.
type Class uint8

// Control frames go first. The other classes share one line, in order.
const (
	Control Class = iota
	Data
	Events
	Exempt // has no limit
	classCount
)

// frameOverhead makes many small frames count for the memory that they take.
const frameOverhead = 160

// Limits is how many bytes of each class may wait. A frame always fits while none of its class waits.
type Limits struct{ Control, Data, Events int }

// Frame is one or more whole WebSocket messages: Head and then Body, or else what Build returns.
type Frame struct {
	Class      Class
	Head, Body []byte
	// Build puts off the encoding, of about BuildBytes, until the writer gets to it.
	Build      func() []byte
	BuildBytes int
	// Message, if set, gives the frame's expiry and hears when it is written.
	Message *ports.Message
}

func (f *Frame) cost() int { return frameOverhead + len(f.Head) + len(f.Body) + f.BuildBytes }

func (f *Frame) expired() bool {
	return f.Message != nil && !f.Message.Expires.IsZero() && time.Now().After(f.Message.Expires)
}

// lane is a FIFO that holds next to no memory while it is empty.
type lane struct {
	frames []Frame
	next   int
}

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
	limit := [classCount]int{Control: c.limits.Control, Data: c.limits.Data, Events: c.limits.Events}[f.Class]
	if waiting := c.queued[f.Class]; f.Class != Exempt && waiting > 0 && waiting+f.cost() > limit {
		c.endpoint.Usage.QueueOverflows.Add(1)
		return ports.ErrFull
	}
	c.queued[f.Class] += f.cost()
	if f.Class == Control {
		c.control.frames = append(c.control.frames, f)
	} else {
		c.data.frames = append(c.data.frames, f)
	}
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
	c.data = lane{frames: slices.DeleteFunc(c.data.frames[c.data.next:], func(f Frame) bool {
		if f.Class != Events || !unwanted(f.Message) {
			return false
		}
		c.queued[Events] -= f.cost()
		return true
	})}
}

// pop takes the next frame to write. The caller holds mu.
func (c *Conn) pop() (Frame, bool) {
	f, ok := c.control.pop()
	if !ok {
		f, ok = c.data.pop()
	}
	if ok {
		c.queued[f.Class] -= f.cost()
	}
	return f, ok
}
