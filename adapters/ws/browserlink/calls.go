package browserlink

import (
	"errors"
	"sync"
)

// maxInFlight holds for each budget on its own, so that slow requests to an agent never block a prompt or a stop.
const maxInFlight = 16

type budget uint8

const (
	relayBudget budget = iota
	chatBudget
	cancelBudget
	directoryBudget
	budgetCount
)

var (
	errTooManyInFlight = errors.New("too many concurrent requests")
	errDuplicateID     = errors.New("request id is already in use")
)

// calls is the requests of one link that are being served beside its reader.
type calls struct {
	running sync.WaitGroup

	mu       sync.Mutex
	inFlight [budgetCount]int
	ids      map[string]struct{}
}

// begin takes a slot, which finish must give back.
func (c *calls) begin(b budget, id string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, pending := c.ids[id]; pending && id != "" {
		return errDuplicateID
	}
	if c.inFlight[b] >= maxInFlight {
		return errTooManyInFlight
	}
	if c.ids == nil {
		c.ids = map[string]struct{}{}
	}
	c.ids[id] = struct{}{}
	c.inFlight[b]++
	c.running.Add(1)
	return nil
}

// finish frees the slot before it answers, so a client that has its answer can always ask again.
func (c *calls) finish(b budget, id string, answer func()) {
	defer c.running.Done()
	c.mu.Lock()
	delete(c.ids, id)
	c.inFlight[b]--
	c.mu.Unlock()
	answer()
}
