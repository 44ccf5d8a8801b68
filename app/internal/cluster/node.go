// Package cluster makes several gateways act as one. The node that holds an agent's lease
// has that agent's link and runs its use cases, as a lone gateway would; the other nodes
// put their clients' requests to it, and follow its events. The exported types stand in for
// the use cases that they are named after. All are safe for concurrent use.
//
// Locks are taken in the order use case, seat, hub, node, peer.
package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/patchbay/patchbay/app/internal/chat"
	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/app/internal/directory"
	"github.com/patchbay/patchbay/app/internal/mirror"
	"github.com/patchbay/patchbay/app/internal/presence"
	"github.com/patchbay/patchbay/app/internal/relay"
	"github.com/patchbay/patchbay/app/internal/session"
	"github.com/patchbay/patchbay/app/internal/terminal"
	"github.com/patchbay/patchbay/app/internal/tunnel"
	"github.com/patchbay/patchbay/app/internal/workspace"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
)

// Parts is what a Node stands on.
type Parts struct {
	Bus      ports.Bus
	Leases   ports.Leases
	Hub      *delivery.Hub
	Router   *delivery.Router
	Presence *presence.Service
	// NewChat makes the chat of one agent, for one term of its lease.
	NewChat func(ports.Journal, *slog.Logger) *chat.Service
	Usage   *ports.Usage
	Log     *slog.Logger
}

// Local is this node's own use cases, which stand on the node in turn.
type Local struct {
	Directory *directory.Service
	Mirror    *mirror.Service
	Relay     *relay.Service
	Sessions  *session.Service
	Terminals *terminal.Service
	Tunnels   *tunnel.Service
	Workspace *workspace.Service
	Absence   chat.Absence
}

// Node is one gateway's part in a cluster.
type Node struct {
	Parts
	local Local // fixed by Start
	name  string
	turns session.Turns

	seats     sync.Map // agents.ID → *seat, for each agent that has a lease
	terminals terminalLinks
	// due asks for the leases to be read before their time, and vacancies passes on those that need a node.
	due       chan struct{}
	vacancies chan []agents.ID
	renewal   atomic.Pointer[error] // why the last one failed
	leave     func()

	ctx    context.Context // ends when the node stops
	cancel func()
	work   sync.WaitGroup
	// visits ends sooner, with the tunnels.
	visits    context.Context
	endVisits func()

	mu       sync.RWMutex // guards the fields below
	stopped  bool
	peers    map[*peer]struct{}
	wants    subscriptions.Index[*peer, delivery.Topic] // nil is this node
	holds    map[delivery.Topic]int                     // why this node wants them
	listened routing.Interest
}

// New returns a node that stands between the use cases and their hub. It is ready once Start has returned.
func New(parts Parts) *Node {
	n := &Node{
		Parts: parts, name: strings.ToLower(rand.Text()[:12]), due: make(chan struct{}, 1), vacancies: make(chan []agents.ID, 1),
		peers: map[*peer]struct{}{}, holds: map[delivery.Topic]int{},
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.visits, n.endVisits = context.WithCancel(n.ctx)
	parts.Hub.UsePeers(hubPeers{n})
	return n
}

// Start joins the cluster.
func (n *Node) Start(ctx context.Context, local Local) (err error) {
	n.local = local
	n.Presence.Observe(n.agentChanged)
	local.Directory.OnRevoke(n.reviewElsewhere)
	if err := n.renew(ctx, true); err != nil {
		return fmt.Errorf("read the leases: %w", err)
	}
	if n.leave, err = n.Bus.Join(n.name, n.accept); err != nil {
		return fmt.Errorf("join the bus: %w", err)
	}
	n.Log.Info("joined the cluster", "node", n.name)
	n.spawn(n.keepLeases)
	n.spawn(n.fillVacancies)
	n.spawn(n.reviewCredentials)
	return nil
}

// Stop commits what is left, and hands this node's agents to the others.
func (n *Node) Stop(ctx context.Context) {
	n.cancel()
	var ending sync.WaitGroup
	for s := range n.eachSeat {
		ending.Go(s.retire)
	}
	ending.Wait()
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if err := n.Leases.Leave(ctx, n.name); err != nil {
		n.Log.Warn("cannot give up this node's leases; they will run out", "error", err)
	}
	n.leave()
	n.mu.Lock()
	n.stopped = true
	n.mu.Unlock()
	n.work.Wait()
}

// spawn runs work beside its caller, unless the node has stopped.
func (n *Node) spawn(work func()) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	if !n.stopped {
		n.work.Go(work)
	}
}

// agentChanged is a presence.Observer.
func (n *Node) agentChanged(agent agents.ID, change presence.Change) {
	switch r := n.route(agent); {
	case r.chat != nil:
		if r.chat.AgentChanged(agent, change); change == presence.Connected {
			r.seat.declareWatches()
		}
	case change == presence.Connected: // the lease has gone since the agent was admitted
		n.Presence.Drop(agent, closeMoved)
	}
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
