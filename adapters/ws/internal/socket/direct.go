package socket

import "bytes"

// maxDirectBytes is far under batchBytes, so that such a frame makes one write.
const maxDirectBytes = 16 << 10

// Deliver is Queue for a frame that has no company to share a write with. If it is small and the
// link idle, the caller writes it, which costs less than waking a writer. It never waits either.
func (c *Conn) Deliver(f Frame) error {
	if !c.claimFor(&f) {
		return c.Queue(f)
	}
	w := writers.Get().(*writer)
	defer writers.Put(w)
	w.gathered.Reset()
	w.out.Reset(&w.gathered)
	_, _ = c.writeFrame(w.out, &f), w.out.Flush() // into memory
	w.gathered.Next(c.socket.attempt(w.gathered.Bytes()))
	c.release(w.gathered.Bytes())
	return nil
}

// claimFor makes the caller the link's writer, if it can write f without waiting.
func (c *Conn) claimFor(f *Frame) bool {
	if c.socket == nil || f.cost() > maxDirectBytes || f.Build != nil || f.Message != nil && f.Message.Written != nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writing || c.held || c.closing.Load() {
		return false
	}
	c.writing = true
	return true
}

// release leaves to a writer what the socket did not take, and what has been queued meanwhile.
func (c *Conn) release(unwritten []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(unwritten) > 0 {
		// The peer has the start of the frame, so not even a ping may go first.
		rest := Frame{Class: beat, Head: bytes.Clone(unwritten)}
		c.lanes[beatLane].pushFront(rest)
		c.queued[beat] += rest.cost()
	}
	if c.writing = false; c.queuedBytes() > 0 || c.closing.Load() {
		c.wakeWriter()
	}
}
