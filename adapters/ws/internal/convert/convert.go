// Package convert maps the messages that cross more than one link to and from the domain.
package convert

import (
	"time"

	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/proto/pb"
)

// CommandFrom reads a submit or an edit, which has yet to be normalised.
func CommandFrom(in *pb.ChatCommandRequest) *runs.Command {
	r := in.GetRequest()
	c := &runs.Command{
		Type: in.Type, Conversation: r.GetConversationId(), Key: r.GetClientRequestId(), Message: r.GetMessage(),
		Mode: r.GetExecutionMode(), Workdir: r.GetWorkdir(), Safety: r.GetCommandSafetyMode(), QueuePolicy: r.GetQueuePolicy(),
		EngineMode: r.GetEngineMode(), Wait: time.Duration(r.GetWaitSeconds()) * time.Second,
	}
	for _, f := range r.GetUploadedFiles() {
		c.Files = append(c.Files, runs.File{RelativePath: f.RelativePath, AbsolutePath: f.AbsolutePath, Name: f.FileName, Kind: f.Kind, SizeBytes: f.SizeBytes})
	}
	if m := r.GetSelectedModel(); m != nil {
		c.Model = &runs.Model{ProviderID: m.CustomProviderId, Name: m.Model, ProviderType: m.ProviderType}
	}
	if s := r.GetRuntimeControls(); s != nil {
		c.Controls = &runs.Controls{Thinking: s.ThinkingEnabled, WebSearch: s.NativeWebSearchEnabled, Reasoning: s.Reasoning, PlanMode: s.PlanModeEnabled}
	}
	if b := in.BaseMessageRef; b != nil {
		c.Base = &runs.Ref{SegmentIndex: b.SegmentIndex, MessageIndex: b.MessageIndex, SegmentID: b.SegmentId, MessageID: b.MessageId, Role: b.Role, ContentHash: b.ContentHash}
	}
	return c
}

// CommandTo writes a command for its agent.
func CommandTo(c *runs.Command) *pb.ChatCommandRequest {
	r := &pb.ChatRequest{
		ConversationId: c.Conversation, ClientRequestId: c.Key, Message: c.Message,
		ExecutionMode: c.Mode, Workdir: c.Workdir, CommandSafetyMode: c.Safety, QueuePolicy: c.QueuePolicy, EngineMode: c.EngineMode,
	}
	for _, f := range c.Files {
		r.UploadedFiles = append(r.UploadedFiles, &pb.ChatUploadedFile{RelativePath: f.RelativePath, AbsolutePath: f.AbsolutePath, FileName: f.Name, Kind: f.Kind, SizeBytes: f.SizeBytes})
	}
	if m := c.Model; m != nil {
		r.SelectedModel = &pb.ChatSelectedModel{CustomProviderId: m.ProviderID, Model: m.Name, ProviderType: m.ProviderType}
	}
	if s := c.Controls; s != nil {
		r.RuntimeControls = &pb.ChatRuntimeControls{ThinkingEnabled: s.Thinking, NativeWebSearchEnabled: s.WebSearch, Reasoning: s.Reasoning, PlanModeEnabled: s.PlanMode}
	}
	out := &pb.ChatCommandRequest{Type: c.Type, Request: r}
	if b := c.Base; b != nil {
		out.BaseMessageRef = &pb.ChatMessageRef{SegmentIndex: b.SegmentIndex, MessageIndex: b.MessageIndex, SegmentId: b.SegmentID, MessageId: b.MessageID, Role: b.Role, ContentHash: b.ContentHash}
	}
	return out
}
