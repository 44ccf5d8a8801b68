package gatewaytest

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

// watchedRun has a started run, whose one token a viewer has seen at seq 2.
func watchedRun(t *testing.T) (*gateway, *producer, *viewer) {
	t.Helper()
	g := startGateway(t)
	r, v := g.Agent("desk").Run("run", "c"), g.Viewer()
	v.Subscribe("desk", "c", 0, "")
	r.Stored(token("first"))
	v.Event(1, `{"type":"run_started"}`)
	v.Event(2, `{"text":"first"}`)
	return g, r, v
}

func TestResentRecordsAreShownOnce(t *testing.T) {
	t.Parallel()
	_, r, v := watchedRun(t)
	like(t, r.Batch(1, token("first")), `action:CONTINUE committed_through:1 conversation_id:"c"`)
	like(t, r.Batch(1, token("first"), token("second")), `action:CONTINUE committed_through:2`)
	v.Event(3, `{"text":"second"}`)
	v.None(`chat_event{}`)
}

func TestGapAsksForAReplayThenForACheckpointThatBridgesIt(t *testing.T) {
	t.Parallel()
	g, r, v := watchedRun(t)
	like(t, r.Batch(5, token("early")), `action:REPLAY_FROM_EXPECTED expected_next:2 error_code:"sequence_gap"`)
	like(t, r.Batch(5, token("early")), `action:SEND_CHECKPOINT error_code:"checkpoint_required"`)
	like(t, r.Batch(6, checkpoint(6, `["all"]`)), `action:CONTINUE committed_through:6`)
	v.Event(3, `{"type":"run_content_snapshot","entries_json":"[\"all\"]"}`)
	g.API("GET", "/api/status", "").Has(`{"protocol_usage":{"chat_ingress_gaps_total":2,"chat_ingress_checkpoints_committed_total":1}}`)
}

func TestBadRecordIsRejectedAndTheRunGoesOn(t *testing.T) {
	t.Parallel()
	_, r, v := watchedRun(t)
	damaged := func(edit func(*pb.ChatIngressCheckpoint)) *pb.ChatIngressRecord {
		record := checkpoint(2, `[]`)
		edit(record.GetCheckpoint())
		return record
	}
	for code, record := range map[string]*pb.ChatIngressRecord{
		"invalid_record":                 {},
		"invalid_delta_json":             delta(`{"type":`),
		"reserved_delta_type":            delta(`{"type":"run_finished"}`),
		"invalid_projection_compression": damaged(func(c *pb.ChatIngressCheckpoint) { c.CompressedProjection = []byte("[]") }),
		"projection_hash_mismatch":       damaged(func(c *pb.ChatIngressCheckpoint) { c.Sha256 = digest(nil) }),
		// A zstd frame that declares 1 GiB of content.
		"projection_too_large": damaged(func(c *pb.ChatIngressCheckpoint) {
			c.CompressedProjection = []byte{0x28, 0xb5, 0x2f, 0xfd, 0x80, 0x00, 0, 0, 0, 0x40, 0x01, 0, 0}
		}),
	} {
		like(t, r.Batch(2, record), `action:REJECTED committed_through:1 error_code:%q`, code)
	}
	like(t, r.Run("run", "another").Batch(2, token("x")), `action:REJECTED error_code:"conversation_mismatch"`)

	r.Stored(delta(`{"type":"rebased"}`), token("second"))
	v.Event(3, `{"text":"second"}`)
}

func TestEventKeepsItsBytesButNotAForgedHeader(t *testing.T) {
	t.Parallel()
	_, r, v := watchedRun(t)
	const members = `"id":9007199254740993,"html":"<b>\u00e9"`
	record := delta(`{"type":"newer","seq":99,"run_id":"forged",` + members + `}`)
	record.GetDelta().WorkerId = "w"
	r.Stored(record)
	contains(t, v.Event(3, `{"type":"newer","run_id":"run","worker_id":"w"}`), members)
}

func TestFragmentsInAnyOrderMakeOneRecord(t *testing.T) {
	t.Parallel()
	_, r, v := watchedRun(t)
	text := strings.Repeat("x", 100<<10)
	whole, err := proto.Marshal(token(text))
	must(t, err)
	send := func(sha256 string) *pb.GatewayEnvelope {
		for _, index := range []int{1, 0} {
			r.SendEnvelope(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressFragment{ChatIngressFragment: &pb.ChatIngressFragment{
				RunId: "run", ConversationId: "c", SourceSeq: 2, FragmentIndex: uint32(index), FragmentCount: 2,
				EncodedRecordChunk: whole[index<<16 : min((index+1)<<16, len(whole))], EncodedRecordBytes: uint64(len(whole)), Sha256: sha256,
			}}})
		}
		return r.Expect(`chat_ingress_ack{}`)
	}
	like(t, send(digest(nil)), `chat_ingress_ack{action:REJECTED error_code:"fragment_hash_mismatch"}`)
	like(t, send(digest(whole)), `chat_ingress_ack{action:CONTINUE committed_through:2}`)
	v.Event(3, `{"text":%q}`, text)
}

func TestRunOutlivesItsLinkAndEachResumedRunIsAnswered(t *testing.T) {
	t.Parallel()
	g, r, v := watchedRun(t)
	r.Drop()
	v.Await(`status{online:false}`)
	r.agent = g.Agent("desk")
	r.Send(`chat_ingress_resume{runs{run_id:"run" conversation_id:"c" replay_from_seq:1 replay_through_seq:3 next_seq:4}
		runs{run_id:"unknown" conversation_id:"d" next_seq:9}}`)
	r.Expect(`chat_ingress_ack{run_id:"run" action:REPLAY_FROM_EXPECTED expected_next:2}`)
	r.Expect(`chat_ingress_ack{run_id:"unknown" action:SEND_CHECKPOINT}`)
	r.Stored(token("second"))
	v.Event(3, `{"text":"second"}`)
}

func TestPlainChatEventsCountOnlyFromAnAgentWithoutReliableIngress(t *testing.T) {
	t.Parallel()
	g, r, v := watchedRun(t)
	plainRun := func(a *agent) {
		a.Send(`request_id:"run" chat_event{conversation_id:"c" type:THINKING data:'{"text":"hm"}'}`)
		a.Send(`chat_runtime_snapshot{conversation_id:"c" run_id:"run" revision:1 entries_json:"[]"}`)
		a.Send(`request_id:"run" chat_event{conversation_id:"c" type:DONE data:'{"title":"Title"}'}`)
	}
	plainRun(r.agent)
	r.Control("completed")
	like(t, v.Subscribe("desk", "c", 2, ""), `latest_seq:2 activity{state:"running"}`)

	plainRun(g.DialAgent("legacy", gatewayToken, "").Admitted())
	events := like(t, v.Subscribe("legacy", "c", 0, ""), `latest_seq:3`).EventsJson
	likeJSON(t, string(events[1]), `{"type":"thinking","text":"hm","run_id":"run"}`)
	likeJSON(t, string(events[2]), `{"type":"run_finished","status":"completed","title":"Title"}`)
}
