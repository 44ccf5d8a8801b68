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

// start runs work, and then the function that work returns. The slot is free
// by then, so a client that has its answer can always ask again.
func (c *calls) start(b budget, id string, work func() (answer func())) error {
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
	c.running.Go(func() {
		answer := work()
		c.mu.Lock()
		delete(c.ids, id)
		c.inFlight[b]--
		c.mu.Unlock()
		answer()
	})
	return nil
}
