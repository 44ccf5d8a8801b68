package browserlink

import (
	"strings"

	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// Inbox is the use case behind the arms of PATCHBAY_INBOX_V1 and PATCHBAY_WAIT_V1.
type Inbox interface {
	Inbox() []*ports.Message
	Seen(agent agents.ID, seen runs.Seen)
	Withdraw(agent agents.ID, runID string) error
}

func (v *viewer) watchInbox(id string) {
	// Pushes begin before the list is read, so that no change falls between them.
	v.outbox.watchesInbox.Store(true)
	visible := credentials.Visible(v.grant, v.Inbox.Inbox(), func(m *ports.Message) agents.ID { return m.Agent })
	listing := new(pb.InboxListing)
	for _, m := range runs.Newest(visible, func(m *ports.Message) runs.Entry { return m.Body.(runs.Entry) }) {
		listing.Entries = append(listing.Entries, inboxEntry(m.Agent, m.Body.(runs.Entry)))
	}
	v.outbox.reply(socket.Data, ports.Caller{RequestID: id}, &pb.WebServerFrame{Payload: &pb.WebServerFrame_InboxListing{InboxListing: listing}})
}

func (v *viewer) withdraw(from ports.Caller, request *pb.ChatWithdrawRequest) error {
	return v.ask(cancelBudget, socket.Control, from, func() (*pb.WebServerFrame, error) {
		err := v.Inbox.Withdraw(from.Agent, strings.TrimSpace(request.RunId))
		return ackFrame(), err
	})
}

func inboxEntry(agent agents.ID, e runs.Entry) *pb.InboxEntry {
	entry := &pb.InboxEntry{
		AgentId: string(agent), RunId: e.RunID, ConversationId: e.Conversation, ClientRequestId: e.Key, State: e.State, Title: e.Title,
		UpdatedAtMs: e.UpdatedAt, Started: e.Started, Message: e.Message, ExpiresAtMs: e.ExpiresAt, UnseenNews: e.UnseenNews,
	}
	for _, ask := range e.Asks {
		entry.Asks = append(entry.Asks, &pb.InboxAsk{CallId: ask.CallID, Tool: ask.Tool, Question: ask.Question})
	}
	return entry
}
