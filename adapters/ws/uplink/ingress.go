package uplink

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/domain/producer"
	"github.com/patchbay/patchbay/proto/pb"
)

// The protocol's limits.
const (
	maxBatchRecords    = 64
	maxBatchBytes      = 60 << 10
	maxRecordBytes     = 32 << 10
	maxProjectionBytes = 64 << 20
)

var compressor = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest)) // fixed, valid options
	return encoder
})

// encodeBatch splits records into frames. A projection always begins a frame,
// because only there may it bridge a gap.
func encodeBatch(batch producer.Batch) (envelopes []*pb.AgentEnvelope) {
	var open *pb.ChatIngressBatch
	var openBytes int
	for _, record := range batch.Records {
		encoded := encodeRecord(record)
		size := proto.Size(encoded)
		if size > maxRecordBytes {
			envelopes, open = append(envelopes, fragments(batch, record.Seq, encoded)...), nil
			continue
		}
		if open == nil || record.Projection != nil || len(open.Records) == maxBatchRecords || openBytes+size > maxBatchBytes {
			open, openBytes = &pb.ChatIngressBatch{RunId: batch.RunID, ConversationId: batch.ConversationID, FirstSeq: record.Seq}, 0
			envelopes = append(envelopes, &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: open}})
		}
		open.Records, openBytes = append(open.Records, encoded), openBytes+size
	}
	return envelopes
}

func encodeRecord(record producer.Record) *pb.ChatIngressRecord {
	switch {
	case record.Delta != nil:
		return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Delta{Delta: &pb.ChatIngressDelta{EventJson: validText(string(record.Delta))}}}
	case record.Projection == nil:
		return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Heartbeat{Heartbeat: &pb.ChatIngressHeartbeat{UpdatedAt: time.Now().UnixMilli()}}}
	}
	plain := record.Projection
	if len(plain) > maxProjectionBytes {
		plain = []byte("[]")
	}
	// A projection always has its prompt, so an empty one stands for "see history".
	missing, compressed := string(plain) == "[]", compressor().EncodeAll(plain, nil)
	if record.Outcome == nil {
		return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Checkpoint{Checkpoint: &pb.ChatIngressCheckpoint{
			CoversThroughSeq: record.Seq - 1, Revision: record.Seq, HistoryRequired: missing,
			CompressedProjection: compressed, UncompressedBytes: uint64(len(plain)), Sha256: digest(plain),
		}}}
	}
	return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Terminal{Terminal: &pb.ChatIngressTerminal{
		CoversThroughSeq: record.Seq - 1, Revision: record.Seq, HistoryRequired: missing, ContentComplete: !missing,
		CompressedProjection: compressed, UncompressedBytes: uint64(len(plain)), Sha256: digest(plain),
		State: string(record.Outcome.State), ErrorCode: record.Outcome.Code, ErrorMessage: validText(record.Outcome.Message),
	}}}
}

func fragments(batch producer.Batch, seq uint64, record *pb.ChatIngressRecord) (envelopes []*pb.AgentEnvelope) {
	whole, _ := proto.Marshal(record) // its strings are valid, and nothing else can fail
	chunks, sum := slices.Collect(slices.Chunk(whole, maxRecordBytes)), digest(whole)
	for i, chunk := range chunks {
		envelopes = append(envelopes, &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressFragment{ChatIngressFragment: &pb.ChatIngressFragment{
			RunId: batch.RunID, ConversationId: batch.ConversationID, SourceSeq: seq,
			FragmentIndex: uint32(i), FragmentCount: uint32(len(chunks)),
			EncodedRecordChunk: chunk, EncodedRecordBytes: uint64(len(whole)), Sha256: sum,
		}}})
	}
	return envelopes
}

func encodeResume(runs []producer.Resume) *pb.ChatIngressResume {
	resume := &pb.ChatIngressResume{}
	for _, run := range runs {
		resume.Runs = append(resume.Runs, &pb.ChatIngressRunResume{
			RunId: run.RunID, ConversationId: run.ConversationID, ReplayFromSeq: run.From, ReplayThroughSeq: run.Through,
			NextSeq: run.Next, TerminalSeq: run.Terminal, TerminalPending: run.Terminal != 0,
		})
	}
	return resume
}

func decodeAck(ack *pb.ChatIngressAck) producer.Ack {
	decoded := producer.Ack{RunID: ack.GetRunId(), Committed: ack.GetCommittedThrough(), TerminalCommitted: ack.GetTerminalCommitted()}
	switch action, code := ack.GetAction(), ack.GetErrorCode(); {
	case action == pb.ChatIngressAck_REJECTED && slices.Contains([]string{"terminal_already_committed", "conflicting_terminal", "conversation_mismatch"}, code):
		decoded.Verdict = producer.Refused
	case action == pb.ChatIngressAck_REJECTED:
		decoded.Verdict = producer.Rejected
	case action == pb.ChatIngressAck_REPLAY_FROM_EXPECTED:
		decoded.Verdict = producer.Replay
	case action == pb.ChatIngressAck_SEND_CHECKPOINT, code == "checkpoint_required":
		decoded.Verdict = producer.SendCheckpoint
	}
	return decoded
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// validText guards what came from an engine: protobuf refuses invalid UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
