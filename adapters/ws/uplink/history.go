package uplink

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/proto/pb"
)

func (c *connection) listHistory(ctx context.Context, request *pb.HistoryListRequest) (*pb.AgentEnvelope, error) {
	query := history.Page(int(request.GetPage()), int(request.GetPageSize()))
	if workdir := strings.TrimSpace(request.GetCwd()); request.GetCwdEmpty() {
		query.Workdir = new("")
	} else if workdir != "" {
		query.Workdir = &workdir
	}
	page, total, err := c.agent.History.List(ctx, query)
	response := &pb.HistoryListResponse{TotalCount: int32(total)}
	for _, conversation := range page {
		response.Conversations = append(response.Conversations, summary(conversation))
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryListResp{HistoryListResp: response}}, err
}

func (c *connection) listWorkdirs(ctx context.Context) (*pb.AgentEnvelope, error) {
	workdirs, err := c.agent.History.Workdirs(ctx)
	response := &pb.HistoryWorkdirsResponse{}
	for _, w := range workdirs {
		response.Workdirs = append(response.Workdirs,
			&pb.HistoryWorkdirSummary{Path: w.Path, ConversationCount: int32(w.Conversations), UpdatedAt: w.UpdatedAt.UnixMilli()})
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryWorkdirsResp{HistoryWorkdirsResp: response}}, err
}

func (c *connection) getHistory(ctx context.Context, request *pb.HistoryGetRequest) (*pb.AgentEnvelope, error) {
	e, err := c.agent.History.Excerpt(ctx, strings.TrimSpace(request.GetConversationId()), nil, int(request.GetMaxMessages()))
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryGetResp{HistoryGetResp: &pb.HistoryGetResponse{
		ConversationId: e.Conversation.ID, Conversation: summary(e.Conversation), MessagesJson: string(e.MessagesJSON),
		TotalMessageCount: int32(e.Total), ReturnedMessageCount: int32(e.Returned), HasMore: e.Returned < e.Total,
	}}}, err
}

func (c *connection) getPrefix(ctx context.Context, request *pb.HistoryPrefixRequest) (*pb.AgentEnvelope, error) {
	before := decodeRef(request.GetBaseMessageRef())
	if before == nil {
		return nil, refusal.New(refusal.Invalid, "base_message_ref is required")
	}
	e, err := c.agent.History.Excerpt(ctx, strings.TrimSpace(request.GetConversationId()), before, int(request.GetMaxMessages()))
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryPrefixResp{HistoryPrefixResp: &pb.HistoryPrefixResponse{
		ConversationId: e.Conversation.ID, Conversation: summary(e.Conversation), MessagesJson: string(e.MessagesJSON),
		TotalMessageCount: int32(e.Total), ReturnedMessageCount: int32(e.Returned), HasMore: e.Returned < e.Total,
	}}}, err
}

func (c *connection) rename(ctx context.Context, request *pb.HistoryRenameRequest) (*pb.AgentEnvelope, error) {
	renamed, err := c.agent.History.Rename(ctx, strings.TrimSpace(request.GetConversationId()), request.GetTitle())
	response := &pb.HistoryRenameResponse{Conversation: summary(renamed)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryRenameResp{HistoryRenameResp: response}}, err
}

func (c *connection) pin(ctx context.Context, request *pb.HistoryPinRequest) (*pb.AgentEnvelope, error) {
	pinned, err := c.agent.History.Pin(ctx, strings.TrimSpace(request.GetConversationId()), request.GetIsPinned())
	response := &pb.HistoryPinResponse{Conversation: summary(pinned)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryPinResp{HistoryPinResp: response}}, err
}

func summary(c history.Conversation) *pb.ConversationSummary {
	selected, _ := json.Marshal(map[string]string{"customProviderId": c.Model.ProviderID, "model": c.Model.Name})
	return &pb.ConversationSummary{
		Id: c.ID, Title: c.Title, Cwd: c.Workdir, MessageCount: int32(c.MessageCount),
		CreatedAt: c.CreatedAt.UnixMilli(), UpdatedAt: c.UpdatedAt.UnixMilli(),
		IsPinned: !c.PinnedAt.IsZero(), PinnedAt: max(0, c.PinnedAt.UnixMilli()),
		ProviderId: c.Model.ProviderType, Model: c.Model.Name, SelectedModelJson: string(selected),
		IsShared: c.Share.Token != "", EngineMode: c.Mode,
	}
}

func (c *connection) moveConversation(ctx context.Context, request *pb.HistorySetCwdRequest) (*pb.AgentEnvelope, error) {
	moved, err := c.agent.Chat.Move(ctx, strings.TrimSpace(request.GetConversationId()), strings.TrimSpace(request.GetCwd()))
	response := &pb.HistorySetCwdResponse{Conversation: summary(moved)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistorySetCwdResp{HistorySetCwdResp: response}}, err
}

func (c *connection) branch(ctx context.Context, request *pb.HistoryBranchRequest) (*pb.AgentEnvelope, error) {
	ref := decodeRef(request.GetBaseMessageRef())
	if ref == nil {
		return nil, refusal.New(refusal.Invalid, "base_message_ref is required")
	}
	branch, err := c.agent.History.Branch(ctx, strings.TrimSpace(request.GetConversationId()), *ref)
	response := &pb.HistoryBranchResponse{Conversation: summary(branch)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryBranchResp{HistoryBranchResp: response}}, err
}

func (c *connection) searchHistory(ctx context.Context, request *pb.HistorySearchRequest) (*pb.AgentEnvelope, error) {
	hits, more, err := c.agent.History.Search(ctx, request.GetQuery())
	response := &pb.HistorySearchResponse{Truncated: more}
	for _, hit := range hits {
		response.Hits = append(response.Hits, &pb.HistorySearchHit{Conversation: summary(hit.Conversation), Snippet: hit.Snippet})
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistorySearchResp{HistorySearchResp: response}}, err
}
