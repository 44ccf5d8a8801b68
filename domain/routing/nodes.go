package routing

import (
	"iter"

	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

// nodeID names a node-role client.
type nodeID struct{ token, device string }

func idOf(c *Client) nodeID { return nodeID{token: c.Grant.TokenID, device: c.NodeID} }

// bareGlobal stands for the global session of whichever agent is the default.
var bareGlobal = sessions.Key{Name: sessions.Global}

// nodes holds who follows which session, and each node-role client's newest connection.
type nodes struct {
	index   subscriptions.Index[nodeID, sessions.Key]
	current map[nodeID]*Client
}

func (n *nodes) connect(c *Client) { n.current[idOf(c)] = c }

// disconnect changes nothing if a newer connection has taken the id.
func (n *nodes) disconnect(c *Client) {
	if id := idOf(c); n.current[id] == c {
		delete(n.current, id)
		n.index.RemoveViewer(id)
	}
}

func (n *nodes) subscribe(id nodeID, key sessions.Key) error {
	switch {
	case n.current[id] == nil: // a replaced connection has outlived its successor
	case len(n.index.Topics(id)) >= MaxSubscriptions && !n.index.Has(id, key):
		return errTooManySubscriptions
	default:
		n.index.Add(id, key)
	}
	return nil
}

// following yields, once each, the nodes that follow any of keys.
func (n *nodes) following(keys ...sessions.Key) iter.Seq[nodeID] {
	return func(yield func(nodeID) bool) {
		for i, key := range keys {
			for id := range n.index.Viewers(key) {
				if !n.followsAny(id, keys[:i]) && !yield(id) {
					return
				}
			}
		}
	}
}

func (n *nodes) followsAny(id nodeID, keys []sessions.Key) bool {
	for _, key := range keys {
		if n.index.Has(id, key) {
			return true
		}
	}
	return false
}

// clientsOf yields the connections of the node-role clients that follow a session.
func (n *nodes) clientsOf(key sessions.Key, agentIsDefault bool) iter.Seq[*Client] {
	keys := []sessions.Key{key}
	if key.Name == sessions.Global && agentIsDefault {
		keys = append(keys, bareGlobal)
	}
	return func(yield func(*Client) bool) {
		for id := range n.following(keys...) {
			if c := n.current[id]; c != nil && !yield(c) {
				return
			}
		}
	}
}
