package uplink

import (
	"context"
	"net/http"
	"strings"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/proto/pb"
)

var statusOf = map[refusal.Kind]int32{
	refusal.Invalid:     http.StatusBadRequest,
	refusal.BadPayload:  http.StatusBadRequest,
	refusal.Forbidden:   http.StatusForbidden,
	refusal.NotFound:    http.StatusNotFound,
	refusal.Conflict:    http.StatusConflict,
	refusal.TooLarge:    http.StatusRequestEntityTooLarge,
	refusal.Busy:        http.StatusTooManyRequests,
	refusal.Unsupported: http.StatusNotImplemented,
	refusal.Upstream:    http.StatusBadGateway,
}

// failure is the one place where an error becomes a reply. What is not a
// refusal goes to the log, and not to the client.
func (c *connection) failure(err error) *pb.AgentEnvelope {
	response := &pb.ErrorResponse{Code: statusOf[refusal.KindOf(err)], Message: strings.ToValidUTF8(err.Error(), "?")}
	if response.Code == 0 {
		c.log.Error("cannot serve a request", "error", err)
		response.Code, response.Message = http.StatusInternalServerError, "The agent could not do that. Its log says why."
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_Error{Error: response}}
}

// answer serves one request. With an error, the envelope means nothing.
func (c *connection) answer(ctx context.Context, request *pb.GatewayEnvelope) (*pb.AgentEnvelope, error) {
	switch arm := request.GetPayload().(type) {
	case *pb.GatewayEnvelope_ChatQueue:
		return c.act(ctx, arm.ChatQueue)
	case *pb.GatewayEnvelope_HistoryList:
		return c.listHistory(ctx, arm.HistoryList)
	case *pb.GatewayEnvelope_HistoryWorkdirs:
		return c.listWorkdirs(ctx)
	case *pb.GatewayEnvelope_HistoryGet:
		return c.getHistory(ctx, arm.HistoryGet)
	case *pb.GatewayEnvelope_HistoryPrefix:
		return c.getPrefix(ctx, arm.HistoryPrefix)
	case *pb.GatewayEnvelope_HistoryRename:
		return c.rename(ctx, arm.HistoryRename)
	case *pb.GatewayEnvelope_HistoryPin:
		return c.pin(ctx, arm.HistoryPin)
	case *pb.GatewayEnvelope_HistoryDelete:
		err := c.agent.Chat.Delete(ctx, strings.TrimSpace(arm.HistoryDelete.GetConversationId()))
		return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryDeleteResp{HistoryDeleteResp: &pb.HistoryDeleteResponse{}}}, err
	case *pb.GatewayEnvelope_SettingsGet:
		response := &pb.SettingsGetResponse{SettingsJson: string(c.agent.Settings.Settings())}
		return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_SettingsGetResp{SettingsGetResp: response}}, nil
	case *pb.GatewayEnvelope_SettingsUpdate:
		err := c.agent.Settings.UpdateSettings(ctx, []byte(arm.SettingsUpdate.GetSettingsJson()))
		response := &pb.SettingsUpdateResponse{Accepted: true, Message: "ok"}
		return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_SettingsUpdateResp{SettingsUpdateResp: response}}, err
	case *pb.GatewayEnvelope_ProviderList:
		response := &pb.ProviderListResponse{ProvidersJson: string(c.agent.Settings.Providers())}
		return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ProviderListResp{ProviderListResp: response}}, nil
	case *pb.GatewayEnvelope_ProviderModels:
		trim, asked := strings.TrimSpace, arm.ProviderModels
		models, err := c.agent.Settings.Models(ctx, trim(asked.GetProviderId()), trim(asked.GetBaseUrl()), trim(asked.GetApiKey()))
		response := &pb.ProviderModelsResponse{ModelsJson: string(models)}
		return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ProviderModelsResp{ProviderModelsResp: response}}, err
	}
	return c.answerForLibrary(ctx, request)
}

// answerForLibrary is answer for the requests about what the agent keeps besides chat and settings.
func (c *connection) answerForLibrary(ctx context.Context, request *pb.GatewayEnvelope) (*pb.AgentEnvelope, error) {
	switch arm := request.GetPayload().(type) {
	case *pb.GatewayEnvelope_HistoryBranch:
		return c.branch(ctx, arm.HistoryBranch)
	case *pb.GatewayEnvelope_HistorySearch:
		return c.searchHistory(ctx, arm.HistorySearch)
	case *pb.GatewayEnvelope_HistoryShareGet:
		return c.getShare(ctx, arm.HistoryShareGet)
	case *pb.GatewayEnvelope_HistoryShareSet:
		return c.setShare(ctx, arm.HistoryShareSet)
	case *pb.GatewayEnvelope_HistoryShareResolve:
		return c.resolveShare(ctx, arm.HistoryShareResolve)
	case *pb.GatewayEnvelope_EngineRequest:
		return c.askEngines(ctx, arm.EngineRequest)
	case *pb.GatewayEnvelope_SkillFilesList:
		return c.listSkillFiles()
	case *pb.GatewayEnvelope_SkillMetadataRead:
		return c.readSkillHeader(arm.SkillMetadataRead)
	case *pb.GatewayEnvelope_SkillTextRead:
		return c.readSkillText(arm.SkillTextRead)
	case *pb.GatewayEnvelope_SkillManage:
		return c.manageSkills(arm.SkillManage)
	case *pb.GatewayEnvelope_MemoryManage:
		return c.manageMemory(ctx, arm.MemoryManage)
	case *pb.GatewayEnvelope_CronManage:
		return c.manageCron(ctx, arm.CronManage)
	}
	return c.answerForWorkspace(ctx, request)
}

func armName(request *pb.GatewayEnvelope) string {
	message := request.ProtoReflect()
	if field := message.WhichOneof(message.Descriptor().Oneofs().ByName("payload")); field != nil {
		return string(field.Name())
	}
	return "that request"
}
