package agentlink

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/patchbay/patchbay/adapters/internal/bounded"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/proto/pb"
)

// Limits of one batch. A desktop sends at most 64 records, and a projection replaces those before it.
const (
	maxBatchRecords     = 4096
	maxBatchProjections = 16
)

var faultBatchSize = &runs.Fault{
	Code:    "invalid_batch",
	Message: fmt.Sprintf("a batch has at most %d records and %d projections", maxBatchRecords, maxBatchProjections),
}

func origin(e envelope, runID, conversation string) runs.Origin {
	return runs.Origin{RequestID: e.id, RunID: strings.TrimSpace(runID), Conversation: strings.TrimSpace(conversation)}
}

func (s *session) batch(e envelope, m *pb.ChatIngressBatch) {
	batch := runs.Batch{Origin: origin(e, m.RunId, m.ConversationId), FirstSeq: m.FirstSeq}
	if oversized(m.Records) {
		batch.Fault = faultBatchSize
	} else {
		batch.Records = make([]runs.Record, len(m.Records))
		for i, r := range m.Records {
			batch.Records[i] = record(r)
		}
	}
	s.Chat.Batch(s.agent, batch)
}

func oversized(records []*pb.ChatIngressRecord) bool {
	projections := 0
	for _, r := range records {
		if r.GetCheckpoint() != nil || r.GetTerminal() != nil {
			projections++
		}
	}
	return len(records) > maxBatchRecords || projections > maxBatchProjections
}

func record(m *pb.ChatIngressRecord) runs.Record {
	switch p := m.Payload.(type) {
	case *pb.ChatIngressRecord_Delta:
		return runs.DeltaRecord([]byte(p.Delta.EventJson), p.Delta.WorkerId)
	case *pb.ChatIngressRecord_Heartbeat:
		return runs.HeartbeatRecord()
	case *pb.ChatIngressRecord_Checkpoint:
		return runs.CheckpointRecord(packed(p.Checkpoint), inflate)
	case *pb.ChatIngressRecord_Terminal:
		t := p.Terminal
		return runs.TerminalRecord(packed(t), runs.Ending{Status: t.State, ErrorCode: t.ErrorCode, Message: t.ErrorMessage}, inflate)
	}
	return runs.Record{}
}

// projection is what checkpoints and terminals share.
type projection interface {
	GetCoversThroughSeq() uint64
	GetRevision() uint64
	GetCompressedProjection() []byte
	GetUncompressedBytes() uint64
	GetSha256() string
	GetContentComplete() bool
	GetHistoryRequired() bool
}

func packed(p projection) runs.PackedProjection {
	return runs.PackedProjection{
		CoversThrough: p.GetCoversThroughSeq(), Revision: p.GetRevision(), Compressed: p.GetCompressedProjection(),
		PlainBytes: p.GetUncompressedBytes(), SHA256: p.GetSha256(), Complete: p.GetContentComplete(), HistoryRequired: p.GetHistoryRequired(),
	}
}

var decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(runs.MaxProjectionBytes))
})

func inflate(compressed []byte) ([]byte, error) {
	d, err := decoder()
	if err != nil {
		return nil, err
	}
	plain, err := d.DecodeAll(compressed, nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return nil, runs.ErrInflatesTooFar
	}
	return plain, err
}

func (s *session) fragment(e envelope, m *pb.ChatIngressFragment) {
	s.Chat.Fragment(s.agent, runs.Fragment{
		Origin: origin(e, m.RunId, m.ConversationId), Seq: m.SourceSeq, Index: m.FragmentIndex, Count: m.FragmentCount,
		Chunk: m.EncodedRecordChunk, RecordBytes: m.EncodedRecordBytes, SHA256: m.Sha256,
	}, func(encoded []byte) (runs.Record, error) {
		whole := new(pb.ChatIngressRecord)
		if err := bounded.Unmarshal(encoded, whole); err != nil {
			return runs.Record{}, err
		}
		return record(whole), nil
	})
}

func (s *session) resume(e envelope, m *pb.ChatIngressResume) {
	for _, r := range m.Runs {
		s.Chat.Resume(s.agent, runs.Resume{
			Origin: origin(e, r.RunId, r.ConversationId), ReplayFrom: r.ReplayFromSeq, ReplayThrough: r.ReplayThroughSeq, NextSeq: r.NextSeq,
		})
	}
}

func (s *session) control(e envelope, m *pb.ChatControlEvent) {
	control := runs.Control{
		RunID: cmp.Or(e.id, strings.TrimSpace(m.RequestId)), Kind: cmp.Or(strings.TrimSpace(m.Type), strings.TrimSpace(m.State)),
		ErrorCode: m.ErrorCode, Message: m.Message, Reliable: s.reliable,
	}
	s.Chat.Signal(s.agent, control.RunID, strings.TrimSpace(m.ConversationId), control)
}

func (s *session) legacyEvent(e envelope, m *pb.ChatEvent) {
	if !s.reliable {
		event := runs.NewLegacyEvent(e.id, strings.ToLower(m.Type.String()), []byte(m.Data))
		s.Chat.Signal(s.agent, e.id, strings.TrimSpace(m.ConversationId), event)
	}
}

func (s *session) legacySnapshot(e envelope, m *pb.ChatRuntimeSnapshot) {
	if s.reliable {
		return
	}
	snapshot := runs.LegacySnapshot{State: strings.TrimSpace(m.State), Workdir: strings.TrimSpace(m.Cwd), Snapshot: runs.Snapshot{
		RunID: cmp.Or(strings.TrimSpace(m.RunId), e.id), Revision: m.Revision, Entries: m.EntriesJson,
		ToolStatus: runs.ToolStatus{Text: m.ToolStatus, IsCompaction: m.ToolStatusIsCompaction},
	}}
	s.Chat.Signal(s.agent, snapshot.RunID, strings.TrimSpace(m.ConversationId), snapshot)
}

func (s *session) runtimeStatus(_ envelope, m *pb.RuntimeStatusEvent) {
	report := runs.Report{Active: map[string]bool{}, Finished: map[string]runs.Ending{}}
	for _, r := range m.ActiveRuns {
		report.Active[strings.TrimSpace(r.RunId)] = true
	}
	for _, r := range m.FinishedRuns {
		report.Finished[strings.TrimSpace(r.RunId)] = runs.Ending{Status: r.State, ErrorCode: r.ErrorCode, Message: r.Message}
	}
	s.Chat.Report(s.agent, report)
	s.Presence.Report(s.link, agents.Runtime{
		State: strings.TrimSpace(m.State), WorkerID: strings.TrimSpace(m.WorkerId), Visible: m.Visible, ActiveRuns: m.ActiveRunCount,
	})
}
