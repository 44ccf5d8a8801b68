package ports

import (
	"slices"
	"sync/atomic"
	"time"
)

// Usage counts what the links have done since the gateway started.
type Usage struct {
	BrowsersActive   atomic.Int64
	AgentsActive     atomic.Int64
	TerminalsActive  atomic.Int64
	JSONActive       atomic.Int64
	JSONConnects     atomic.Int64
	BrowserConnects  atomic.Int64
	BrowserRequests  atomic.Int64
	AgentConnects    atomic.Int64
	TerminalConnects atomic.Int64
	// AgentsSlowed counts the times that an agent's reader waited for the journal.
	AgentsSlowed   atomic.Int64
	WriteFailures  atomic.Int64
	QueueOverflows atomic.Int64

	IngressGaps        atomic.Int64
	CheckpointRequests atomic.Int64
	ReplayRequests     atomic.Int64
	Checkpoints        atomic.Int64
	Terminals          atomic.Int64
	FragmentRejects    atomic.Int64

	// What was given up because a peer was too far behind, or a message too large.
	Resets         atomic.Int64
	SlowCloses     atomic.Int64
	DroppedFrames  atomic.Int64
	DroppedItems   atomic.Int64
	TunnelBacklogs atomic.Int64

	// In a cluster: the nodes that this one reaches, the events sent to them, and those fetched after a hole.
	PeersActive   atomic.Int64
	EventsCrossed atomic.Int64
	EventsFilled  atomic.Int64

	FailedSignIns  atomic.Int64
	CommitFailures atomic.Int64
	// Commit is the time that the journal takes. Delivery runs from an event's arrival until it is in its viewers' queues.
	Commit, Delivery Latencies
}

var latencyBounds = [...]time.Duration{
	250 * time.Microsecond, 500 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond, 10 * time.Millisecond,
	25 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, time.Second, 5 * time.Second,
}

// Latencies is a histogram that is safe for concurrent use.
type Latencies struct {
	counts [len(latencyBounds) + 1]atomic.Uint64
	sum    atomic.Int64
}

// Observe counts one duration.
func (l *Latencies) Observe(d time.Duration) {
	bucket, _ := slices.BinarySearch(latencyBounds[:], d)
	l.counts[bucket].Add(1)
	l.sum.Add(int64(d))
}

// Read returns, in seconds, the sum and how many were at or under each bound.
func (l *Latencies) Read() (count uint64, sum float64, atMost map[float64]uint64) {
	atMost = map[float64]uint64{}
	for i := range l.counts {
		if count += l.counts[i].Load(); i < len(latencyBounds) {
			atMost[latencyBounds[i].Seconds()] = count
		}
	}
	return count, time.Duration(l.sum.Load()).Seconds(), atMost
}
