package cluster

import (
	"maps"
	"time"

	"github.com/patchbay/patchbay/app/internal/delivery"
	"github.com/patchbay/patchbay/domain/runs"
)

// commands is those of an agent, by key, whose senders on this node still hear what became of them.
// An update has no seq, so a survey finds a lost one by comparing the latest.
type commands map[string]*sentCommand

type sentCommand struct {
	latest  runs.Update
	session string
	until   time.Time
}

// stored is an update as it is after a reading of the journal.
func stored(update runs.Update) runs.Update {
	update.Session = ""
	return update
}

func (cs commands) add(receipt runs.Receipt, session string, now time.Time) {
	if cs[receipt.Key] == nil {
		cs[receipt.Key] = &sentCommand{session: session}
		if receipt.Update != nil {
			cs[receipt.Key].latest = stored(*receipt.Update)
		}
	}
	cs[receipt.Key].until = now.Add(delivery.UpdatesFor)
}

func (cs commands) note(updates []runs.Update) {
	for _, update := range updates {
		if c := cs[update.Key]; c != nil {
			c.latest = stored(update)
		}
	}
}

func (cs commands) expire(now time.Time) {
	maps.DeleteFunc(cs, func(_ string, c *sentCommand) bool { return now.After(c.until) })
}

func (cs commands) latest() map[string]runs.Update {
	latest := make(map[string]runs.Update, len(cs))
	for key, c := range cs {
		latest[key] = c.latest
	}
	return latest
}

// newerUpdates answers latest, on the agent's node.
func newerUpdates(c *call, known map[string]runs.Update) (updates []runs.Update) {
	for key, latest := range known {
		if receipt, _ := c.chat.Find(c.agent, key); receipt.Update != nil && stored(*receipt.Update) != latest {
			updates = append(updates, *receipt.Update)
		}
	}
	return updates
}

// missed notes and returns the updates of that answer, but for commands that have had one since the question.
func (cs commands) missed(asked map[string]runs.Update, found []runs.Update) (missed []runs.Update) {
	for _, update := range found {
		if c := cs[update.Key]; c != nil && c.latest == asked[update.Key] {
			c.latest, update.Session = stored(update), c.session
			missed = append(missed, update)
		}
	}
	return missed
}
