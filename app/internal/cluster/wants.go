package cluster

import (
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/routing"
)

// want begins or ends its sender's interest in a conversation. A topic without one stands for all of
// its agent's, and the zero topic for all. Every node is told, so nothing is due when an agent moves.
type want struct {
	Topic  delivery.Topic
	Wanted bool
}

func (w want) arrive(p *peer) {
	n := p.node
	n.mu.Lock()
	defer n.mu.Unlock()
	n.noteWant(p, w)
}

func (n *Node) noteWant(p *peer, w want) {
	if w.Wanted {
		n.wants.Add(p, w.Topic)
	} else {
		n.wants.Remove(p, w.Topic)
	}
}

// wanted is for a caller that holds n.mu.
func (n *Node) wanted(p *peer, key journal.Key) bool {
	return n.wants.Has(p, delivery.Topic{}) || n.wants.Has(p, delivery.Topic{Agent: key.Agent}) || n.wants.Has(p, topicOf(key))
}

func topicOf(key journal.Key) delivery.Topic {
	return delivery.Topic{Agent: key.Agent, Conversation: key.Conversation}
}

// Followed implements delivery.Peers.
func (n hubPeers) Followed(topic delivery.Topic, followed bool) { n.want(topic, followed) }

// want adds or removes one reason to want a topic.
func (n *Node) want(topic delivery.Topic, wanted bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.count(topic, wanted)
}

func (n *Node) count(topic delivery.Topic, wanted bool) {
	if wanted {
		if n.holds[topic]++; n.holds[topic] > 1 {
			return
		}
	} else {
		if n.holds[topic]--; n.holds[topic] > 0 {
			return
		}
		delete(n.holds, topic)
	}
	w := want{topic, wanted}
	n.noteWant(nil, w)
	for p := range n.peers {
		p.send(w)
	}
}

// Listened implements delivery.Peers.
func (n hubPeers) Listened(interest routing.Interest) {
	n.mu.Lock()
	// The new come first, so that what stays wanted never lapses.
	for _, key := range interest {
		n.count(topicOf(key), true)
	}
	for _, key := range n.listened {
		n.count(topicOf(key), false)
	}
	n.listened = interest
	n.mu.Unlock()
	for s := range n.eachSeat {
		s.listen(interest.In(s.agent))
	}
}

// Settle implements delivery.Peers.
func (n hubPeers) Settle() {
	overdue := time.NewTimer(lookupTimeout)
	defer overdue.Stop()
	for s := range n.eachSeat {
		s.mu.Lock()
		surveyed := s.feed.surveying
		s.mu.Unlock()
		if surveyed == nil {
			continue
		}
		select {
		case <-surveyed:
		case <-overdue.C:
			return
		}
	}
}
