package ports

import "sync/atomic"

// Usage counts what the links have done since the gateway started.
type Usage struct {
	BrowsersActive   atomic.Int64
	AgentsActive     atomic.Int64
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
}
