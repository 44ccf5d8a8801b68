package routing

import "fmt"

// Residue names all that the dispatcher holds, but for its bounded cache of lineages.
func (d *Dispatcher) Residue() (held []string) {
	for name, n := range map[string]int{
		"runs": len(d.runs), "clients": len(d.clients), "watchers": len(d.watchers), "followed sessions": len(d.followers.Followed()),
		"runs with tool recipients": len(d.tools.index.Followed()), "tool timers": len(d.tools.expires),
		"sessions with nodes": len(d.nodes.index.Followed()), "nodes": len(d.nodes.current), "declared keys": len(d.declared),
	} {
		if n > 0 {
			held = append(held, fmt.Sprint(n, " ", name))
		}
	}
	if !d.wakeAt.IsZero() {
		held = append(held, "a timer")
	}
	return held
}

// Remembers reports whether any run still refers to a client.
func (d *Dispatcher) Remembers(c *Client) bool {
	for _, r := range d.runs {
		if r.owed[c] != nil || len(r.waiters) > 0 && r.waiters[0].client == c || r.timing != nil && r.timing.Sender == c {
			return true
		}
	}
	return len(d.tools.index.Topics(c))+len(d.followers.Topics(c)) > 0
}

// NodeSubscriptions lists "device key" pairs from each side of the node index.
func (d *Dispatcher) NodeSubscriptions() (byNode, byKey []string) {
	for id := range d.nodes.current {
		for key := range d.nodes.index.Topics(id) {
			byNode = append(byNode, id.device+" "+key.String())
		}
	}
	for _, key := range d.nodes.index.Followed() {
		for id := range d.nodes.index.Viewers(key) {
			byKey = append(byKey, id.device+" "+key.String())
		}
	}
	return byNode, byKey
}
