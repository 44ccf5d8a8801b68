package uplink

import (
	"cmp"
	"time"

	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// envelopes puts a report in the wire's terms.
func (c *connection) envelopes(report ports.AgentReport) []*pb.AgentEnvelope {
	envelope := &pb.AgentEnvelope{}
	switch {
	case report.Batch != nil:
		return encodeBatch(*report.Batch)
	case report.Resume != nil:
		envelope.Payload = &pb.AgentEnvelope_ChatIngressResume{ChatIngressResume: encodeResume(report.Resume)}
	case report.Status != nil:
		envelope.Payload = &pb.AgentEnvelope_RuntimeStatus{RuntimeStatus: encodeStatus(c.workerID, *report.Status)}
	case report.Control != nil:
		envelope.Payload = &pb.AgentEnvelope_ChatControl{ChatControl: encodeControl(*report.Control)}
	case report.Queue != nil:
		envelope.Payload = &pb.AgentEnvelope_ChatQueueEvent{ChatQueueEvent: &pb.ChatQueueEvent{
			ConversationId: report.Queue.ConversationID, SnapshotJson: string(report.Queue.JSON), Revision: report.Queue.Revision,
		}}
	case report.Settings != nil:
		envelope.Payload = &pb.AgentEnvelope_SettingsSync{SettingsSync: &pb.SettingsSyncEvent{SettingsJson: string(report.Settings)}}
	case report.Terminal != nil:
		envelope.Payload = &pb.AgentEnvelope_TerminalEvent{TerminalEvent: encodeTerminalEvent(*report.Terminal)}
	case report.Activity != nil:
		envelope.Payload = &pb.AgentEnvelope_WorkspaceActivity{WorkspaceActivity: encodeActivity(*report.Activity)}
	case report.Tunnels != nil:
		envelope.Payload = &pb.AgentEnvelope_TunnelDesired{TunnelDesired: encodeTunnels(*report.Tunnels)}
	case report.Probes != nil:
		envelope.Payload = &pb.AgentEnvelope_TunnelProbeReport{TunnelProbeReport: encodeProbes(report.Probes)}
	case report.Processes != nil:
		envelope.Payload = &pb.AgentEnvelope_ManagedProcessSnapshot{ManagedProcessSnapshot: encodeProcesses(*report.Processes)}
	case report.Saved != nil:
		envelope.Payload = &pb.AgentEnvelope_HistorySync{HistorySync: &pb.HistorySyncEvent{
			Kind: "upsert", ConversationId: report.Saved.ID, Conversation: summary(*report.Saved),
		}}
	default:
		envelope.Payload = &pb.AgentEnvelope_HistorySync{HistorySync: &pb.HistorySyncEvent{Kind: "delete", ConversationId: report.Deleted}}
	}
	return []*pb.AgentEnvelope{envelope}
}

func encodeControl(control producer.Control) *pb.ChatControlEvent {
	state := string(control.Step)
	switch control.Step {
	case producer.Started:
		state = "running"
	case producer.Queued:
		state = ""
	}
	return &pb.ChatControlEvent{
		RequestId: control.RunID, ClientRequestId: control.ClientRequestID, ConversationId: control.ConversationID,
		Type: string(control.Step), State: state, ErrorCode: control.Code, Message: validText(control.Message),
	}
}

func encodeStatus(workerID string, status producer.Status) *pb.RuntimeStatusEvent {
	state := "ready"
	if len(status.Active) > 0 {
		state = "busy"
	}
	return &pb.RuntimeStatusEvent{
		WorkerId: workerID, State: state, Timestamp: time.Now().Unix(), ActiveRunCount: uint32(len(status.Active)),
		ActiveRuns: encodeRuns(status.Active), FinishedRuns: encodeRuns(status.Finished),
	}
}

func encodeRuns(runs []producer.RunStatus) (reports []*pb.ChatRunReport) {
	for _, run := range runs {
		reports = append(reports, &pb.ChatRunReport{
			RunId: run.RunID, ConversationId: run.ConversationID, State: cmp.Or(string(run.Outcome.State), "running"),
			ErrorCode: run.Outcome.Code, Message: validText(run.Outcome.Message), UpdatedAt: run.At.UnixMilli(),
		})
	}
	return reports
}
