package uplink

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/proto/pb"
)

func (c *connection) getShare(ctx context.Context, request *pb.HistoryShareGetRequest) (*pb.AgentEnvelope, error) {
	id := strings.TrimSpace(request.GetConversationId())
	share, err := c.agent.History.Share(ctx, id)
	response := &pb.HistoryShareGetResponse{Share: encodeShare(id, share)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryShareGetResp{HistoryShareGetResp: response}}, err
}

func (c *connection) setShare(ctx context.Context, request *pb.HistoryShareSetRequest) (*pb.AgentEnvelope, error) {
	id := strings.TrimSpace(request.GetConversationId())
	share, err := c.agent.History.SetShare(ctx, id, request.GetEnabled(), request.RedactToolContent)
	response := &pb.HistoryShareSetResponse{Share: encodeShare(id, share)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryShareSetResp{HistoryShareSetResp: response}}, err
}

func encodeShare(conversationID string, share history.Share) *pb.HistoryShareStatus {
	return &pb.HistoryShareStatus{
		ConversationId: conversationID, Enabled: share.Token != "", Token: share.Token,
		CreatedAt: share.CreatedMs, UpdatedAt: share.UpdatedMs, RedactToolContent: share.Redact,
	}
}

func (c *connection) resolveShare(ctx context.Context, request *pb.HistoryShareResolveRequest) (*pb.AgentEnvelope, error) {
	e, err := c.agent.History.Shared(ctx, strings.TrimSpace(request.GetToken()))
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryShareResolveResp{HistoryShareResolveResp: &pb.HistoryShareResolveResponse{
		ConversationId: e.Conversation.ID, Conversation: summary(e.Conversation), MessagesJson: string(e.MessagesJSON),
		TotalMessageCount: int32(e.Total), RedactToolContent: e.Conversation.Share.Redact,
	}}}, err
}

// listShared answers the memory command in which the protocol keeps this list.
func (c *connection) listShared(ctx context.Context, argsJSON string) (any, error) {
	var asked struct{ Page, PageSize int32 }
	if argsJSON != "" && json.Unmarshal([]byte(argsJSON), &asked) != nil {
		return nil, refusal.New(refusal.BadPayload, "page and pageSize must be numbers")
	}
	query := history.Page(int(asked.Page), int(asked.PageSize))
	query.Shared = true
	page, total, err := c.agent.History.List(ctx, query)
	summaries := []*pb.ConversationSummary{} // their JSON tags are the snake case that is wanted
	for _, conversation := range page {
		summaries = append(summaries, summary(conversation))
	}
	return map[string]any{"conversations": summaries, "total_count": total}, err
}
