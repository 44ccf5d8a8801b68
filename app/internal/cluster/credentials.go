package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// reviewPeriod bounds the life of a revoked credential on a node that the bus did not reach.
const reviewPeriod = 2 * time.Second

// review asks a node to check its links against the stored credentials.
type review struct{}

func (review) answer(c *call) error {
	c.reply(c.node.local.Directory.Review(c.ctx))
	return nil
}

// reviewElsewhere has the other nodes end the links whose credentials have just changed, and counts those.
func (n *Node) reviewElsewhere() int {
	ctx, cancel := context.WithTimeout(n.ctx, lookupTimeout)
	defer cancel()
	n.mu.RLock()
	peers := slices.Collect(maps.Keys(n.peers))
	n.mu.RUnlock()
	var ended atomic.Int64
	var asking sync.WaitGroup
	for _, p := range peers {
		asking.Go(func() {
			// One that does not answer finds out by itself.
			_ = p.ask(ctx, request{ID: p.calls.newID(), Question: review{}}, func(result any) error {
				ended.Add(int64(result.(int)))
				return nil
			})
		})
	}
	asking.Wait()
	return int(ended.Load())
}

func (n *Node) reviewCredentials() {
	ticker := time.NewTicker(reviewPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-n.ctx.Done():
			return
		case <-ticker.C:
			n.local.Directory.Review(n.ctx)
		}
	}
}
