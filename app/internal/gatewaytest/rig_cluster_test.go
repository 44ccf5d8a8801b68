package gatewaytest

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/ports"
)

// cluster is what the nodes of one test share.
type cluster struct {
	t       *testing.T
	network memory.Network
	leases  ports.Leases
	store   ports.CredentialStore

	mu       sync.Mutex
	inFlight map[*watchedLine]int
}

func newCluster(t *testing.T) *cluster {
	return &cluster{t: t, leases: memory.NewLeases(), store: memory.NewCredentials(), inFlight: map[*watchedLine]int{}}
}

// Node starts a gateway in the cluster.
func (c *cluster) Node(options ...option) *gateway {
	c.t.Helper()
	return launch(c.t, append([]option{func(g *gateway) {
		g.cluster, g.compose = c, app.ClusterNode
		g.modules = []fx.Option{
			fx.Decorate(func() ports.Bus { return watchedBus{c.network.Bus(), g} }),
			fx.Decorate(func() ports.Leases { return c.leases }),
			fx.Decorate(func() ports.CredentialStore { return c.store }),
		}
	}}, options...))
}

// Nodes starts several, and waits until each reaches the others.
func (c *cluster) Nodes(count int, options ...option) (nodes []*gateway) {
	c.t.Helper()
	for range count {
		nodes = append(nodes, c.Node(options...))
	}
	c.awaitLines(count)
	return nodes
}

func (c *cluster) awaitLines(nodes int) {
	c.t.Helper()
	eventually(c.t, "the nodes to meet", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.inFlight) == nodes*(nodes-1)
	})
	c.Quiet()
}

// Quiet returns once every message between nodes has been taken. It does nothing for a lone gateway.
func (c *cluster) Quiet() {
	for deadline := time.Now().Add(patience); c != nil && !c.idle() && time.Now().Before(deadline); {
		<-time.After(time.Millisecond)
	}
}

func (c *cluster) idle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	balance := map[[2]string]int{}
	for line, sent := range c.inFlight {
		balance[[2]string{line.from, line.to}] += sent
		balance[[2]string{line.to, line.from}] -= line.received
	}
	for _, waiting := range balance {
		if waiting != 0 {
			return false
		}
	}
	return true
}

// Cut takes a node off the bus until the returned function is called.
func (g *gateway) Cut() (restore func()) {
	g.cluster.network.Cut(g.node)
	g.AwaitMetric("patchbay_cluster_peers 0")
	return func() { g.cluster.network.Restore(g.node) }
}

// Crossed is how many events the node has sent to others.
func (g *gateway) Crossed() (events int) {
	_, figure, _ := strings.Cut(g.API("GET", "/metrics", "").Body, "\npatchbay_cluster_events_sent_total ")
	_, err := fmt.Sscan(figure, &events)
	must(g.t, err)
	return events
}

type watchedBus struct {
	ports.Bus
	gateway *gateway
}

func (b watchedBus) Join(node string, accept func(string, ports.Line) ports.Listener) (func(), error) {
	c := b.gateway.cluster
	b.gateway.node = node
	return b.Bus.Join(node, func(peer string, line ports.Line) ports.Listener {
		w := &watchedLine{Line: line, cluster: c, from: node, to: peer}
		w.count(func() { c.inFlight[w] = 0 })
		w.Listener = accept(peer, w)
		return w
	})
}

// watchedLine counts both directions of one end.
type watchedLine struct {
	ports.Line
	ports.Listener
	cluster  *cluster
	from, to string
	received int
	down     bool
}

func (w *watchedLine) count(change func()) {
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	if !w.down {
		change()
	}
}

func (w *watchedLine) Send(message []byte) {
	w.count(func() { w.cluster.inFlight[w]++ })
	w.Line.Send(message)
}

func (w *watchedLine) Receive(message []byte) {
	w.Listener.Receive(message)
	w.count(func() { w.received++ })
}

func (w *watchedLine) Down() {
	w.Listener.Down()
	w.count(func() {
		w.down = true
		delete(w.cluster.inFlight, w)
	})
}

// startAcrossNodes stands in for a lone gateway. Viewers reach the node that it returns, agents a second and their terminals a third.
func startAcrossNodes(t *testing.T, options []option) *gateway {
	nodes := newCluster(t).Nodes(3, options...)
	nodes[0].forAgents, nodes[0].forTerminals = nodes[1], nodes[2]
	return nodes[0]
}

func acrossNodes(t *testing.T) bool {
	return strings.HasPrefix(t.Name(), "TestAcrossNodes/") || os.Getenv("ACROSS_NODES") != ""
}
