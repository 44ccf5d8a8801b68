package browserlink

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/patchbay/patchbay/adapters/ws/internal/convert"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/terminals"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

var (
	agentIDField    = wire.Number(&pb.WebServerFrame{}, "agent_id")
	chatEventField  = wire.Number(&pb.WebServerFrame{}, "chat_event")
	subscribedField = wire.Number(&pb.WebServerFrame{}, "chat_subscribed")

	eventConversationField = wire.Number(&pb.ChatStreamEvent{}, "conversation_id")
	eventSeqField          = wire.Number(&pb.ChatStreamEvent{}, "seq")
	eventPayloadField      = wire.Number(&pb.ChatStreamEvent{}, "payload_json")
	replayedField          = wire.Number(&pb.ChatSubscribeResult{}, "events_json")
	sessionField           = wire.Number(&pb.TerminalEvent{}, "session")

	noticeFields = map[ports.NoticeKind]protowire.Number{
		ports.NoticeHistory:   wire.Number(&pb.WebServerFrame{}, "history_event"),
		ports.NoticeTerminal:  wire.Number(&pb.WebServerFrame{}, "terminal_event"),
		ports.NoticeTransfer:  wire.Number(&pb.WebServerFrame{}, "sftp_event"),
		ports.NoticeQueue:     wire.Number(&pb.WebServerFrame{}, "chat_queue_event"),
		ports.NoticeProcesses: wire.Number(&pb.WebServerFrame{}, "process_state"),
		ports.NoticeWorkspace: wire.Number(&pb.WebServerFrame{}, "workspace_activity"),
	}
)

func framed(frame *pb.WebServerFrame) []byte { return wire.Message(wire.Marshal(frame)) }

// encode returns m as whole WebSocket messages.
func encode(m *ports.Message) (out []byte) {
	address := func(frame *pb.WebServerFrame) []byte {
		frame.RequestId, frame.AgentId = m.RequestID, string(m.Agent)
		return framed(frame)
	}
	switch body := m.Body.(type) {
	case ports.ChatEvents:
		return eventFrames(m.Agent, body)
	case runs.Entry:
		out = address(&pb.WebServerFrame{Payload: &pb.WebServerFrame_InboxEntry{InboxEntry: inboxEntry(m.Agent, body)}})
	case ports.Notice:
		out = noticeFrame(m.Agent, body)
	case terminals.Session:
		event := wire.Marshal(&pb.TerminalEvent{Kind: "created", SessionId: body.ID, ProjectPathKey: body.Project})
		out = noticeFrame(m.Agent, ports.Notice{Kind: ports.NoticeTerminal, Payload: wire.Append(event, sessionField, body.Encoded)})
	default:
		out = address(typedFrame(body))
	}
	if len(out) > maxDataBytes {
		return address(errorFrame(errTooLarge))
	}
	return out
}

func noticeFrame(agent agents.ID, n ports.Notice) []byte {
	return wire.Message(wire.AppendPrefix(wire.Append(nil, agentIDField, string(agent)), noticeFields[n.Kind], len(n.Payload)), n.Payload)
}

// eventFrames is on the path of a token, so it writes the fields itself, into one buffer.
func eventFrames(agent agents.ID, batch ports.ChatEvents) []byte {
	const framing = wire.MaxHeaderBytes + 32 // and every tag, length and seq
	capacity := 0
	for _, e := range batch.Events {
		capacity += framing + len(agent) + len(batch.Conversation) + len(e.Payload)
	}
	out := make([]byte, 0, capacity)
	for _, e := range batch.Events {
		size := wire.Size(eventConversationField, len(batch.Conversation)) + wire.Size(eventPayloadField, len(e.Payload)) +
			protowire.SizeTag(eventSeqField) + protowire.SizeVarint(uint64(e.Seq))
		out = wire.AppendHeader(out, wire.Size(chatEventField, size)+wire.Size(agentIDField, len(agent)))
		out = wire.AppendPrefix(out, chatEventField, size)
		out = wire.Append(out, eventConversationField, batch.Conversation)
		out = protowire.AppendVarint(protowire.AppendTag(out, eventSeqField, protowire.VarintType), uint64(e.Seq))
		out = wire.Append(out, eventPayloadField, e.Payload)
		out = wire.Append(out, agentIDField, string(agent))
	}
	return out
}

// catchUpFrame leaves the copying of a replay to the viewer's own writer, where it delays nobody else.
func catchUpFrame(m *ports.Message, up runs.CatchUp) (build func() []byte, size int) {
	events := 0
	for _, e := range up.Events {
		events += wire.Size(replayedField, len(e.Payload))
	}
	if size = events; up.Snapshot != nil {
		size += len(up.Snapshot.Entries)
	}
	if up.Packed && size >= minPackedBytes {
		return func() []byte { return packedCatchUpFrame(m, up) }, size
	}
	return func() []byte {
		result := wire.Marshal(subscribeResult(up))
		head := wire.Marshal(&pb.WebServerFrame{RequestId: m.RequestID, AgentId: string(m.Agent)})
		head = wire.AppendPrefix(head, subscribedField, len(result)+events)
		total := len(head) + len(result) + events
		out := append(append(wire.AppendHeader(make([]byte, 0, wire.MaxHeaderBytes+total), total), head...), result...)
		for _, e := range up.Events {
			out = wire.Append(out, replayedField, e.Payload)
		}
		return out
	}, size
}

func subscribeResult(up runs.CatchUp) *pb.ChatSubscribeResult {
	result := &pb.ChatSubscribeResult{ConversationId: up.Conversation, StreamEpoch: up.Epoch, LatestSeq: up.LatestSeq, Reset_: up.Reset}
	if up.Activity != nil {
		result.Activity = runActivity(*up.Activity)
	}
	if s := up.Snapshot; s != nil {
		result.Snapshot = &pb.ChatRunSnapshot{
			RunId: s.RunID, Revision: s.Revision, EntriesJson: s.Entries, AsOfSeq: s.AsOfSeq,
			ToolStatus: s.ToolStatus.Text, ToolStatusIsCompaction: s.ToolStatus.IsCompaction,
		}
	}
	return result
}

func typedFrame(body any) *pb.WebServerFrame {
	frame := new(pb.WebServerFrame)
	switch b := body.(type) {
	case agents.Status:
		return statusFrame(b)
	case runs.Activity:
		frame.Payload = &pb.WebServerFrame_ChatActivity{ChatActivity: &pb.ChatActivityEvent{
			ConversationId: b.Conversation, RunId: b.RunID, ClientRequestId: b.Key, Running: b.RunID != "",
			State: string(b.State), Workdir: b.Workdir, UpdatedAtMs: b.UpdatedAt,
		}}
	case runs.Update:
		frame.Payload = &pb.WebServerFrame_ChatCommandUpdate{ChatCommandUpdate: &pb.ChatCommandUpdate{
			RunId: b.RunID, ClientRequestId: b.Key, ConversationId: b.Conversation, Phase: b.Phase, ErrorCode: b.ErrorCode, Message: b.Message,
		}}
	case ports.ChatAccepted:
		frame.Payload = &pb.WebServerFrame_ChatAccepted{ChatAccepted: &pb.ChatCommandAccepted{
			RunId: b.RunID, ConversationId: b.Conversation, AcceptedSeq: b.AcceptedSeq, Deduped: b.Deduped,
		}}
	case ports.ChatReset:
		frame.Payload = &pb.WebServerFrame_ChatSubscriptionReset{ChatSubscriptionReset: &pb.ChatSubscriptionReset{ConversationId: b.Conversation}}
	case ports.Settings:
		frame.Payload = &pb.WebServerFrame_SettingsEvent{SettingsEvent: &pb.SettingsSyncEvent{SettingsJson: b.JSON}}
	case tunnels.State:
		frame.Payload = &pb.WebServerFrame_TunnelState{TunnelState: convert.TunnelStateTo(b)}
	default:
		panic(fmt.Sprintf("a viewer cannot be sent a %T", body))
	}
	return frame
}

func runActivity(a runs.Activity) *pb.ChatRunActivity {
	return &pb.ChatRunActivity{
		RunId: a.RunID, State: string(a.State), StartedSeq: a.StartedSeq, UpdatedAtMs: a.UpdatedAt, ClientRequestId: a.Key,
		ToolStatus: a.ToolStatus.Text, ToolStatusIsCompaction: a.ToolStatus.IsCompaction,
	}
}

func activitiesFrame(activities []*ports.Message) *pb.WebServerFrame {
	result := new(pb.ChatActivitiesResult)
	for _, m := range activities {
		a := m.Body.(runs.Activity)
		item := runActivity(a)
		item.ConversationId, item.Workdir, item.AgentId = a.Conversation, a.Workdir, string(m.Agent)
		result.RunningConversations = append(result.RunningConversations, item)
	}
	return &pb.WebServerFrame{Payload: &pb.WebServerFrame_ChatActivities{ChatActivities: result}}
}

func ackFrame() *pb.WebServerFrame {
	return &pb.WebServerFrame{Payload: &pb.WebServerFrame_Ack{Ack: &pb.AckResult{Ok: true}}}
}

func statusFrame(s agents.Status) *pb.WebServerFrame {
	return &pb.WebServerFrame{Payload: &pb.WebServerFrame_Status{Status: statusEvent(s)}}
}

func agentListFrame(statuses []agents.Status) *pb.WebServerFrame {
	result := new(pb.AgentListResult)
	for _, s := range statuses {
		result.Agents = append(result.Agents, statusEvent(s))
	}
	return &pb.WebServerFrame{Payload: &pb.WebServerFrame_AgentList{AgentList: result}}
}

func statusEvent(s agents.Status) *pb.StatusEvent {
	return &pb.StatusEvent{
		AgentId: string(s.Agent), Name: s.Name, AgentVersion: s.Version, SessionId: s.SessionID, AgentCapabilities: s.Can.Names(),
		Online: s.Online, AgentReady: s.Online, ChatRuntimeReady: s.ChatReady,
		ConnectedSince: agents.UnixSeconds(s.ConnectedSince), LastHeartbeat: agents.UnixSeconds(s.LastHeartbeat),
		RuntimeState: s.Runtime.State, RuntimeWorkerId: s.Runtime.WorkerID, RuntimeVisible: s.Runtime.Visible,
		RuntimeActiveRunCount: s.Runtime.ActiveRuns, RuntimeLastHeartbeat: agents.UnixSeconds(s.RuntimeHeartbeat),
	}
}
