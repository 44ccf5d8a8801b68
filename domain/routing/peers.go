package routing

import (
	"cmp"
	"slices"
	"time"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Post is a message between gateways.
type Post struct {
	Kind PostKind
	// Keys is the whole set of sessions that the sender of an Interest wants.
	Keys  []sessions.Key
	Event Event
}

// PostKind says what a Post is.
type PostKind uint8

// The kinds. A bus makes PeerUp and PeerDown itself.
const (
	PeerUp PostKind = iota + 1
	PeerDown
	Interest
	PeerEvent
)

// Receive takes a post from a peer gateway. What it brings is never passed on to another.
func (d *Dispatcher) Receive(peer string, p Post, now time.Time) {
	switch p.Kind {
	case PeerUp:
		d.peers[peer], d.declared = struct{}{}, d.interest()
		if len(d.declared) > 0 {
			d.config.Post(peer, Post{Kind: Interest, Keys: d.declared})
		}
	case PeerDown:
		delete(d.peers, peer)
		d.nodes.index.RemoveViewer(nodeID{peer: peer})
		d.dropRuns(func(r *run) bool { return r.peer == peer })
	case Interest:
		d.takeInterest(nodeID{peer: peer}, p.Keys)
	case PeerEvent:
		if d.wants(sessions.KeyOf(p.Event.Run.Agent, p.Event.Session)) {
			d.dispatch(p.Event, peer, now)
		}
	}
}

// interest is all sessions while an operator can read, and otherwise those that nodes follow.
func (d *Dispatcher) interest() (keys []sessions.Key) {
	for c := range d.clients {
		if c.Role == Operator && c.Grant.Scopes.Has(credentials.Read) {
			return []sessions.Key{everySession}
		}
	}
	for id := range d.nodes.current {
		for key := range d.nodes.index.Topics(id) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b sessions.Key) int { return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(keys)
}

// declare tells the peers if this gateway's interest has changed.
func (d *Dispatcher) declare() {
	if len(d.peers) == 0 {
		return
	}
	keys := d.interest()
	if slices.Equal(keys, d.declared) {
		return
	}
	d.declared = keys
	for peer := range d.peers {
		d.config.Post(peer, Post{Kind: Interest, Keys: keys})
	}
	d.dropRuns(func(r *run) bool { return r.peer != "" && !d.wants(r.key) })
}

func (d *Dispatcher) wants(key sessions.Key) bool {
	return slices.ContainsFunc(peerKeys(key), func(k sessions.Key) bool { return slices.Contains(d.declared, k) })
}

func (d *Dispatcher) dropRuns(unwanted func(*run) bool) {
	for id, r := range d.runs {
		if unwanted(r) {
			delete(d.runs, id)
		}
	}
}

// takeInterest replaces a peer's subscriptions, and brings it up to date on the runs that are new to it.
func (d *Dispatcher) takeInterest(id nodeID, keys []sessions.Key) {
	var unknown []*run
	for _, r := range d.runs {
		if r.peer == "" && (r.startedAt != 0 || r.failure != nil) && !d.nodes.followsAny(id, peerKeys(r.key)) {
			unknown = append(unknown, r)
		}
	}
	d.nodes.index.RemoveViewer(id)
	for _, key := range keys {
		d.nodes.index.Add(id, key)
	}
	for _, r := range unknown {
		if d.nodes.followsAny(id, peerKeys(r.key)) {
			d.config.Post(id.peer, d.postOf(r, r.underWay()))
		}
	}
}

func (d *Dispatcher) forward(r *run, e Event) {
	if len(d.peers) == 0 || r.peer != "" {
		return
	}
	for id := range d.nodes.following(peerKeys(r.key)...) {
		if id.peer != "" {
			d.config.Post(id.peer, d.postOf(r, e))
		}
	}
}

// postOf adds to an event all that a peer would otherwise have to look up.
func (d *Dispatcher) postOf(r *run, e Event) Post {
	e.Link, e.Session, e.Conversation, e.SpawnedBy = new(r.link), r.key.Name, r.conversation, d.parentOf(r)
	return Post{Kind: PeerEvent, Event: e}
}
