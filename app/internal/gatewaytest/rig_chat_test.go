package gatewaytest

import (
	"crypto/sha256"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/patchbay/patchbay/proto/pb"
)

const (
	// submitCommand takes a conversation id and a client request id.
	submitCommand = `chat_command{type:"chat.submit" request{conversation_id:%q client_request_id:%q message:"hi"}}`
	// cancelCommand takes a conversation id.
	cancelCommand = `chat_command{type:"chat.cancel" cancel{conversation_id:%q}}`
)

// Submit sends a new prompt and returns its run's id.
func (v *viewer) Submit(agent, conversation, key string) string {
	v.t.Helper()
	return like(v.t, v.Ask(agent, submitCommand, conversation, key), `chat_accepted{deduped:false}`).GetChatAccepted().RunId
}

// Subscribe is answered after every step of chat that the gateway has read, so it also serves as a barrier.
func (v *viewer) Subscribe(agent, conversation string, afterSeq int64, epoch string) *pb.ChatSubscribeResult {
	v.t.Helper()
	reply := v.Ask(agent, `chat_subscribe{conversation_id:%q after_seq:%d stream_epoch:%q}`, conversation, afterSeq, epoch)
	return like(v.t, reply, `agent_id:%q chat_subscribed{conversation_id:%q}`, agent, conversation).GetChatSubscribed()
}

// Event takes the next chat_event, which must have this seq and be like this JSON.
func (v *viewer) Event(seq int64, format string, args ...any) string {
	v.t.Helper()
	payload := string(like(v.t, v.Await(`chat_event{}`), `request_id:"" chat_event{seq:%d}`, seq).GetChatEvent().PayloadJson)
	likeJSON(v.t, payload, `{"seq":%d}`, seq)
	likeJSON(v.t, payload, format, args...)
	return payload
}

// producer is the agent's side of one run's reliable ingress.
type producer struct {
	*agent
	RunID, Conversation string
	// Next is the number of the next record.
	Next uint64
}

func (a *agent) Run(runID, conversation string) *producer {
	return &producer{agent: a, RunID: runID, Conversation: conversation, Next: 1}
}

func (p *producer) Control(kind string) {
	p.t.Helper()
	p.Send(`request_id:%q chat_control{type:%q conversation_id:%q}`, p.RunID, kind, p.Conversation)
}

// Batch sends records and returns their acknowledgement.
func (p *producer) Batch(firstSeq uint64, records ...*pb.ChatIngressRecord) *pb.ChatIngressAck {
	p.t.Helper()
	batch := &pb.ChatIngressBatch{RunId: p.RunID, ConversationId: p.Conversation, FirstSeq: firstSeq, Records: records}
	p.SendEnvelope(&pb.AgentEnvelope{RequestId: "batch", Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: batch}})
	return p.Expect(`request_id:"batch" chat_ingress_ack{run_id:%q}`, p.RunID).GetChatIngressAck()
}

// Stored sends the next records, which must be taken.
func (p *producer) Stored(records ...*pb.ChatIngressRecord) *pb.ChatIngressAck {
	p.t.Helper()
	ack := p.Batch(p.Next, records...)
	p.Next += uint64(len(records))
	return like(p.t, ack, `action:CONTINUE committed_through:%d expected_next:%d`, p.Next-1, p.Next)
}

// Finish sends the terminal record.
func (p *producer) Finish(state, entries string) {
	p.t.Helper()
	like(p.t, p.Stored(terminalRecord(p.Next, state, "", entries)), `terminal_committed:true`)
}

func terminalRecord(seq uint64, state, failure, entries string) *pb.ChatIngressRecord {
	c := checkpoint(seq, entries).GetCheckpoint()
	return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Terminal{Terminal: &pb.ChatIngressTerminal{
		CoversThroughSeq: c.CoversThroughSeq, Revision: c.Revision, CompressedProjection: c.CompressedProjection,
		UncompressedBytes: c.UncompressedBytes, Sha256: c.Sha256, ContentComplete: true, State: state, ErrorMessage: failure,
	}}}
}

func delta(eventJSON string) *pb.ChatIngressRecord {
	return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Delta{Delta: &pb.ChatIngressDelta{EventJson: eventJSON}}}
}

// token takes text that needs no escaping.
func token(text string) *pb.ChatIngressRecord { return delta(`{"type":"token","text":"` + text + `"}`) }

// checkpoint is the record numbered seq, which is also its revision.
func checkpoint(seq uint64, entries string) *pb.ChatIngressRecord {
	return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Checkpoint{Checkpoint: &pb.ChatIngressCheckpoint{
		CoversThroughSeq: seq - 1, Revision: seq, CompressedProjection: zstd.EncodeTo(nil, []byte(entries)),
		UncompressedBytes: uint64(len(entries)), Sha256: digest([]byte(entries)), ContentComplete: true,
	}}}
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// SendRecord sends a batch of one, and waits for no acknowledgement.
func (a *agent) SendRecord(runID, conversation string, seq uint64, record *pb.ChatIngressRecord) {
	batch := &pb.ChatIngressBatch{RunId: runID, ConversationId: conversation, FirstSeq: seq, Records: []*pb.ChatIngressRecord{record}}
	a.SendEnvelope(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: batch}})
}
