package uplink

import (
	"cmp"
	"context"
	"strings"

	"github.com/patchbay/patchbay/domain/promptqueue"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/proto/pb"
)

// commandLoop takes chat commands in order, so that a cancel never overtakes
// its prompt. One that is lost with the link was never answered, and the
// gateway sends it again.
func (c *connection) commandLoop(ctx context.Context) error {
	for {
		select {
		case envelope := <-c.commands:
			err := c.command(ctx, strings.TrimSpace(envelope.GetRequestId()), envelope.GetChatCommand())
			if refusal.KindOf(err) == refusal.Internal && ctx.Err() == nil {
				c.log.Error("cannot take a chat command", "run_id", envelope.GetRequestId(), "error", err)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *connection) command(ctx context.Context, runID string, command *pb.ChatCommandRequest) error {
	request := command.GetRequest()
	prompt := decodePrompt(runID, request)
	kind := strings.TrimSpace(command.GetType())
	if kind == "chat.edit_resend" {
		prompt.Replaces = decodeRef(command.GetBaseMessageRef())
	}
	switch {
	case kind == "chat.cancel":
		conversationID := cmp.Or(strings.TrimSpace(command.GetCancel().GetConversationId()), prompt.ConversationID)
		return c.agent.Chat.Cancel(ctx, conversationID, runID)
	case kind != "chat.submit" && kind != "chat.edit_resend":
		c.agent.Chat.Refuse(prompt, "unsupported_chat_command", "This agent does not know that chat command.")
	case request == nil, kind == "chat.edit_resend" && (prompt.Replaces == nil || prompt.ConversationID == ""):
		c.agent.Chat.Refuse(prompt, "invalid_chat_command", "A command needs a request, and an edit also a conversation and a base_message_ref.")
	default:
		return c.agent.Chat.Submit(ctx, prompt, strings.TrimSpace(request.GetQueuePolicy()) == "interrupt")
	}
	return nil
}

func decodePrompt(runID string, request *pb.ChatRequest) promptqueue.Prompt {
	trim, model := strings.TrimSpace, request.GetSelectedModel()
	return promptqueue.Prompt{
		RunID: runID, ClientRequestID: trim(request.GetClientRequestId()), ConversationID: trim(request.GetConversationId()),
		Text: trim(request.GetMessage()), Files: decodeFiles(request.GetUploadedFiles()), Workdir: trim(request.GetWorkdir()), Mode: request.GetEngineMode(),
		Model: transcript.Model{ProviderID: trim(model.GetCustomProviderId()), ProviderType: trim(model.GetProviderType()), Name: trim(model.GetModel())},
	}
}

// decodeRef returns nil for a ref that names no message.
func decodeRef(ref *pb.ChatMessageRef) *transcript.Ref {
	if ref.GetMessageId() == "" {
		return nil
	}
	return &transcript.Ref{
		SegmentIndex: int(ref.GetSegmentIndex()), MessageIndex: int(ref.GetMessageIndex()), SegmentID: ref.GetSegmentId(),
		MessageID: ref.GetMessageId(), Role: ref.GetRole(), ContentHash: ref.GetContentHash(),
	}
}

func (c *connection) act(ctx context.Context, request *pb.ChatQueueRequest) (*pb.AgentEnvelope, error) {
	trim := strings.TrimSpace
	snapshot, item, err := c.agent.Chat.Act(ctx, promptqueue.Request{
		Action: trim(request.GetAction()), ConversationID: trim(request.GetConversationId()), ItemID: trim(request.GetItemId()),
		Direction: trim(request.GetDirection()), Revision: request.GetRevision(), RunID: trim(request.GetRunId()),
		DraftJSON: request.GetDraftJson(), AnswerJSON: request.GetRequestJson(), FilesJSON: trim(request.GetUploadedFilesJson()),
	})
	response := &pb.ChatQueueResponse{Accepted: err == nil, SnapshotJson: string(snapshot.JSON), ItemJson: string(item), Revision: snapshot.Revision}
	if kind := refusal.KindOf(err); kind == refusal.Internal {
		return nil, err
	} else if err != nil {
		response.ErrorCode, response.Message = string(kind), err.Error()
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatQueueResp{ChatQueueResp: response}}, nil
}
