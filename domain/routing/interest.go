package routing

import (
	"cmp"
	"maps"
	"slices"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/sessions"
)

// Interest is the conversations whose events a dispatcher's clients can hear, in order. A key without a
// conversation stands for all of its agent's, and the zero key for all. A gateway among several takes only those.
type Interest []journal.Key

// Covers reports whether a conversation's events are of interest.
func (i Interest) Covers(key journal.Key) bool {
	return i.has(journal.Key{}) || i.has(journal.Key{Agent: key.Agent}) || i.has(key)
}

func (i Interest) has(key journal.Key) bool {
	_, found := slices.BinarySearchFunc(i, key, compareKeys)
	return found
}

func compareKeys(a, b journal.Key) int {
	return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Conversation, b.Conversation))
}

func interestOf(keys []journal.Key) Interest {
	slices.SortFunc(keys, compareKeys)
	return slices.Compact(keys)
}

// In is the part of i that concerns one agent.
func (i Interest) In(agent agents.ID) Interest {
	if whole := (journal.Key{Agent: agent}); i.Covers(whole) {
		return Interest{whole}
	}
	return slices.DeleteFunc(slices.Clone(i), func(key journal.Key) bool { return key.Agent != agent })
}

// And is what both cover.
func (i Interest) And(other Interest) Interest {
	return interestOf(slices.DeleteFunc(slices.Concat(i, other), func(key journal.Key) bool { return !i.Covers(key) || !other.Covers(key) }))
}

// interest is everything while an operator can read, and otherwise what nodes follow.
// A session that has no conversation yet may get any of its agent's.
func (d *Dispatcher) interest() Interest {
	maps.DeleteFunc(d.homes, func(key sessions.Key, _ journal.Key) bool { return len(d.nodes.index.Viewers(key)) == 0 })
	for c := range d.clients {
		if c.Role == Operator && c.Grant.Scopes.Has(credentials.Read) {
			return Interest{{}}
		}
	}
	var keys []journal.Key
	for _, key := range d.nodes.index.Followed() {
		home, known := d.homes[key]
		if !known && key != bareGlobal { // any agent may become the default
			home = journal.Key{Agent: key.Agent, Conversation: d.storage.ConversationOf(key)}
			d.homes[key] = home
		}
		keys = append(keys, home)
	}
	return interestOf(keys)
}

// declare reports a change of interest.
func (d *Dispatcher) declare() {
	if d.config.Interested == nil {
		return
	}
	if interest := d.interest(); !slices.Equal(interest, d.declared) {
		d.declared = interest
		d.config.Interested(interest)
	}
}

// Rebound says that a session may have gained or lost its conversation.
func (d *Dispatcher) Rebound(key sessions.Key) {
	if _, followed := d.homes[key]; followed {
		delete(d.homes, key)
		d.declare()
	}
}

// Retain forgets an agent's runs outside an interest, whose events will no longer come.
func (d *Dispatcher) Retain(agent agents.ID, interest Interest) {
	maps.DeleteFunc(d.runs, func(id Run, r *run) bool {
		return id.Agent == agent && !interest.Covers(journal.Key{Agent: agent, Conversation: r.conversation})
	})
}
