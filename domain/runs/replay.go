package runs

import (
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/subscriptions"
)

// CatchUp is what a viewer has missed.
type CatchUp struct {
	Conversation string
	Epoch        string
	LatestSeq    int64
	Reset        bool
	Events       []journal.Event
	// Activity is the current run, if there is one.
	Activity *Activity
	// Snapshot stands in for the start of the current run, if Events cannot give it.
	Snapshot *Snapshot
	// Packed says that the viewer takes it merged and compressed.
	Packed bool
}

// CatchUp answers a subscription from cursor, in the journal's present epoch.
func (c *Conversation) CatchUp(cursor subscriptions.Cursor, epoch string) CatchUp {
	afterSeq, reset := c.window.Resolve(cursor, epoch)
	up := CatchUp{Conversation: c.key.Conversation, Epoch: epoch, LatestSeq: c.window.LatestSeq(), Reset: reset, Events: c.window.After(afterSeq), Packed: cursor.Packed}
	if r := c.current; r != nil {
		up.Activity = new(c.activity())
		if afterSeq < r.StartedSeq && (r.StartedSeq <= c.window.EvictedThrough() || r.Incomplete) {
			up.Snapshot = c.snapshot
		}
	}
	return up
}

// Activity is the current run, if there is one.
func (c *Conversation) Activity() (Activity, bool) { return c.activity(), c.current != nil }
