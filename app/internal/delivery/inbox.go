package delivery

import (
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
)

// List keeps the inbox's entries for those who ask, and tells present viewers of them.
func (h *Hub) List(agent agents.ID, entries []runs.Entry) {
	for _, entry := range entries {
		slot, m := Slot{Agent: agent, Kind: SlotInbox, Name: entry.RunID}, &ports.Message{Agent: agent, Body: entry}
		if entry.Gone() {
			h.Retain(slot, nil)
			h.Broadcast(m)
		} else {
			h.Announce(slot, m)
		}
	}
}
