package cluster

import (
	"encoding/gob"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/terminals"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// Nodes of different releases meet in a rolling upgrade, so these names and the names of
// the types' fields never change. A field may be added: an older node ignores it.
func init() {
	for name, value := range map[string]any{
		// Messages.
		"request": request{}, "answer": answer{}, "withdrawal": withdrawal{},
		"want": want{}, "holding": holding{}, "news": news{}, "step": step{},
		"watching": watching{}, "folder changed": folderChanged{}, "session changed": sessionChanged{}, "session patched": sessionPatched{},
		"terminal in": terminalIn{}, "terminal out": terminalOut{}, "tunnel close": tunnelClose{},

		// Questions.
		"prepare": prepare{}, "submit": submit{}, "cancel": cancel{}, "catch up": catchUp{}, "backlog": backlog{}, "survey": survey{},
		"find": find{}, "locate": locate{}, "notes": notes{}, "name": name{}, "turn": turn{}, "withdraw": withdraw{}, "seen": seen{},
		"forward": forward{}, "call": callAgent{}, "delete": deleteAgent{}, "review": review{}, "terminal": joinTerminal{},
		"tunnel": openTunnel{}, "tunnel send": tunnelSend{}, "tunnel receive": tunnelReceive{},

		// Results, and what a hub retains or broadcasts.
		"findings": findings{}, "location": location{}, "fault": new(fault),
		"Accepted": ports.ChatAccepted{}, "CatchUp": runs.CatchUp{}, "Backlog": runs.Backlog{}, "Receipt": runs.Receipt{}, "Notes": []runs.Note{},
		"Reply": ports.Reply{}, "TunnelFrame": tunnels.Frame{}, "Status": agents.Status{}, "Activity": runs.Activity{}, "Entry": runs.Entry{},
		"Notice": ports.Notice{}, "Settings": ports.Settings{}, "Snapshot": ports.Snapshot{}, "Terminal": terminals.Session{}, "Tunnels": tunnels.State{},
	} {
		gob.RegisterName("patchbay."+name, value)
	}
}
