package agentlink

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/bounded"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	historyPageSize = 200 // the most that an agent gives
	maxHistoryPages = 50
)

var errWrongReply = errors.New("unexpected agent response")

// Archive puts the gateway's own questions about conversations to agents.
type Archive struct {
	Ask func(ctx context.Context, agent agents.ID, envelope []byte) (ports.Reply, error)
}

func ask[T any](ctx context.Context, a Archive, agent agents.ID, request *pb.GatewayEnvelope, arm func(*pb.AgentEnvelope) *T) (*T, error) {
	request.Timestamp = time.Now().Unix()
	reply, err := a.Ask(ctx, agent, wire.Marshal(request))
	answer := new(pb.AgentEnvelope)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, agents.ErrTimeout
	case err != nil:
		return nil, err
	case bounded.Unmarshal(reply.Envelope, answer) != nil:
	case answer.GetError().GetCode() == http.StatusNotFound:
		return nil, sessions.ErrUnknown
	case answer.GetError() != nil:
		return nil, sessions.Refusal(answer.GetError().Message)
	case arm(answer) != nil:
		return arm(answer), nil
	}
	return nil, errWrongReply
}

func summaryOf(id string, m *pb.ConversationSummary) sessions.Summary {
	return sessions.Summary{
		ID: strings.TrimSpace(cmp.Or(m.GetId(), id)), Title: m.GetTitle(), Model: m.GetModel(), CreatedAt: m.GetCreatedAt(), UpdatedAt: m.GetUpdatedAt(),
	}
}

// History returns a conversation's newest messages.
func (a Archive) History(ctx context.Context, agent agents.ID, conversation string, limit int) (sessions.Summary, string, error) {
	get := &pb.HistoryGetRequest{ConversationId: conversation, MaxMessages: int32(limit)}
	got, err := ask(ctx, a, agent, &pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_HistoryGet{HistoryGet: get}}, (*pb.AgentEnvelope).GetHistoryGetResp)
	if err != nil {
		return sessions.Summary{}, "", err
	}
	return summaryOf(conversation, got.Conversation), got.MessagesJson, nil
}

// Conversations lists an agent's conversations, up to 10,000.
func (a Archive) Conversations(ctx context.Context, agent agents.ID) (all []sessions.Summary, err error) {
	for page := int32(1); page <= maxHistoryPages; page++ {
		list := &pb.HistoryListRequest{Page: page, PageSize: historyPageSize}
		got, err := ask(ctx, a, agent, &pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_HistoryList{HistoryList: list}}, (*pb.AgentEnvelope).GetHistoryListResp)
		if err != nil {
			return nil, err
		}
		for _, m := range got.Conversations {
			all = append(all, summaryOf("", m))
		}
		if len(got.Conversations) == 0 || len(all) >= int(got.TotalCount) {
			break
		}
	}
	return all, nil
}

// Withdraw takes a prompt out of the agent's queue, and reports whether it was there.
func (a Archive) Withdraw(ctx context.Context, agent agents.ID, conversation, runID string) (bool, error) {
	remove := &pb.ChatQueueRequest{Action: "remove", ConversationId: conversation, ItemId: "gateway-" + runID}
	got, err := ask(ctx, a, agent, &pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_ChatQueue{ChatQueue: remove}}, (*pb.AgentEnvelope).GetChatQueueResp)
	return got.GetAccepted(), err
}

func (s *session) historySync(e envelope, m *pb.HistorySyncEvent) {
	kind := strings.TrimSpace(m.Kind)
	s.Mirror.History(s.agent, kind, e.payload())
	if kind == "delete" {
		s.Chat.Deleted(s.agent, strings.TrimSpace(m.ConversationId))
	}
	if kind == "upsert" || kind == "delete" {
		s.Sessions.Changed(s.agent, sessions.Change{Summary: summaryOf(m.ConversationId, m.Conversation), Deleted: kind == "delete"})
	}
}
