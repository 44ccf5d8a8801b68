package ports

import (
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/terminals"
)

// A viewer's outbox takes the bodies below, and also agents.Status,
// runs.Activity, runs.Update, runs.CatchUp, terminals.Session and tunnels.State.
type (
	// ChatEvents is consecutive events of one conversation. It is the only body that a viewer may refuse.
	ChatEvents struct {
		Conversation string
		Events       []journal.Event
	}
	// ChatReset tells a viewer that its subscription has ended because it fell behind.
	ChatReset struct{ Conversation string }
	// ChatAccepted answers a command that is stored.
	ChatAccepted struct {
		runs.Receipt
		Deduped bool
	}
	// Notice is an agent's push, which viewers get as the agent encoded it.
	Notice struct {
		Kind    NoticeKind
		Payload []byte
	}
	// Settings is an agent's settings, without what only the gateway may see.
	Settings struct{ JSON string }
	// Snapshot is the state that a new viewer starts from. No queue limit applies to it.
	Snapshot []*Message
)

// NoticeKind says what a Notice holds.
type NoticeKind uint8

// The kinds of Notice.
const (
	NoticeHistory NoticeKind = iota
	NoticeTerminal
	NoticeTransfer
	NoticeQueue
	NoticeProcesses
	NoticeWorkspace
)

// An agent's outbox takes the bodies below, and also runs.Order, runs.Ack,
// tunnels.State and tunnels.Frame.
type (
	// Ping asks for a pong under the message's request id.
	Ping struct{}
	// Request is a viewer's envelope without its request id.
	Request struct{ Envelope []byte }
	// Watch is every folder that the agent should watch.
	Watch struct{ Workdirs []string }
)

// TerminalFrame is the body on both sides of the terminal link.
type TerminalFrame struct {
	terminals.Header
	// Encoded is a peer's frame, passed on untouched. The gateway's own have Error or nothing.
	Encoded []byte
	Error   error
}

// Reply is an agent's answer to a Request or a Ping.
type Reply struct {
	// Envelope is the agent's, without its request id.
	Envelope []byte
	Pong     bool
	// IsShare marks a shared conversation, and ShareToken is that of a share's status.
	IsShare    bool
	ShareToken string
	// Terminal is set if the answer describes terminal sessions.
	Terminal *terminals.Reply
	// HiddenSessions are listed in Envelope, but the viewer may not see them.
	HiddenSessions []string
}

// Caller is the viewer behind a request, and the agent that it names.
type Caller struct {
	Viewer    Outbox
	RequestID string
	Agent     agents.ID
	Grant     credentials.Grant
}

// AgentLink is one accepted connection of an agent.
type AgentLink struct {
	Presence agents.Presence
	Outbox   Outbox
	// Heard and Chatted return when the link last carried anything, and chat.
	Heard, Chatted func() time.Time
}
