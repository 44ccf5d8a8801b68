package cluster

import (
	"sync"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// seat is one agent's place in the cluster, as this node knows it.
type seat struct {
	*Node
	agent agents.ID

	moving sync.Mutex // held while this node takes the lease
	last   *tenure    // guarded by moving; it may be over

	declaring sync.Mutex // keeps the agent's lists of folders in order

	mu    sync.Mutex // guards the fields below
	lease ports.Lease
	// speaking means that this node has the lease, and tenure that it has also read the journal.
	speaking bool
	tenure   *tenure
	// host is the peer that has the lease and has said so.
	host    *peer
	feed    feed
	watches map[*peer][]string // nil is this node
}

func (n *Node) seat(agent agents.ID) *seat {
	s, _ := n.seats.Load(agent)
	found, _ := s.(*seat)
	return found
}

// seatFor finds or adds. Only an agent that has been admitted somewhere may cause one to be added.
func (n *Node) seatFor(agent agents.ID) *seat {
	if s := n.seat(agent); s != nil {
		return s
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	heard := n.listened.In(agent) // a new agent has no past to be briefed on
	fresh := &seat{Node: n, agent: agent, watches: map[*peer][]string{}, feed: feed{cursors: map[string]int64{}, commands: commands{}, heard: heard, briefed: heard}}
	s, _ := n.seats.LoadOrStore(agent, fresh)
	return s.(*seat)
}

func (n *Node) eachSeat(yield func(*seat) bool) {
	n.seats.Range(func(_, s any) bool { return yield(s.(*seat)) })
}

func (s *seat) route() route {
	if s.tenure != nil {
		return route{seat: s, chat: s.tenure.chat}
	}
	return route{seat: s, peer: s.host}
}

// learn takes word of a lease, which may be out of date.
func (s *seat) learn(lease ports.Lease) {
	switch {
	case lease.Term == s.lease.Term:
		s.lease = lease
	case lease.Term > s.lease.Term:
		s.lease, s.host = lease, nil
		s.resign()
	}
}

// rerouted follows every change that gives the agent a new node, or a new line to it.
func (s *seat) rerouted() {
	s.terminals.review(s.agent, s.host)
	s.resync()
}

// holding says that its sender has an agent's lease, and all that a hub retains of the agent.
type holding struct {
	Lease ports.Lease
	State []delivery.News
}

// introduce tells a new peer of this node's part in the agent.
func (s *seat) introduce(p *peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tenure != nil {
		p.send(holding{s.lease, s.Hub.StateOf(s.agent)})
	}
	if workdirs := s.watches[nil]; len(workdirs) > 0 {
		p.send(watching{s.agent, workdirs})
	}
}

func (h holding) arrive(p *peer) {
	s := p.node.seatFor(h.Lease.Agent)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.learn(h.Lease); s.lease.Term != h.Lease.Term {
		return
	}
	s.host = p
	withdrawn := s.Hub.Withdraw(s.agent)
	for _, news := range h.State {
		s.Hub.Hear(news)
	}
	s.Hub.Restate(s.agent, withdrawn)
	s.rerouted()
}

// lose forgets a peer whose line is down. An agent that was there is offline until a node says otherwise.
func (s *seat) lose(p *peer) {
	s.setWatches(p, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host != p {
		return
	}
	s.host = nil
	s.terminals.review(s.agent, nil)
	s.showOffline()
}

// tidy follows each reading of the leases. The node that took this one may be out of reach, and so never say that it has.
func (s *seat) tidy() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropIdleCursors()
	s.feed.commands.expire(time.Now())
	if !s.speaking && s.host == nil && (Agents{s.Node}).Online(s.agent) {
		s.terminals.review(s.agent, nil)
		s.showOffline()
	}
}

func (s *seat) showOffline() {
	for _, news := range offline(s.Hub.StateOf(s.agent)) {
		news.Broadcast = true
		s.Hub.Hear(news)
	}
}

// offline is the part of an agent's state that outlasts its link, as it is without one.
func offline(state []delivery.News) (lasting []delivery.News) {
	for _, news := range state {
		switch body := news.Message.Body.(type) {
		case agents.Status:
			news.Message = &ports.Message{Agent: body.Agent, Body: agents.Status{Agent: body.Agent, Version: body.Version, SessionID: body.SessionID}}
		case tunnels.State:
			body.Online, body.Relay = false, nil
			news.Message = &ports.Message{Agent: news.Slot.Agent, Body: body}
		default:
			if news.Slot.Kind != delivery.SlotProcesses {
				continue
			}
		}
		lasting = append(lasting, news)
	}
	return lasting
}

// news is what a use case has told the hub of the agent's node.
type news struct{ News delivery.News }

// hubPeers is the node as its hub sees it.
type hubPeers struct{ *Node }

// Share drops what the use cases still say of an agent that has moved.
func (n hubPeers) Share(item delivery.News) {
	s := n.seat(item.Slot.Agent)
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.speaking {
		n.Hub.Hear(item)
		n.sendToAll(news{item})
	}
}

func (m news) arrive(p *peer) {
	s := p.node.seat(m.News.Slot.Agent)
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host == p {
		s.Hub.Hear(m.News)
	}
}
