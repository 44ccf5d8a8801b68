package agentlink

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/journal"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/proto/pb"
)

func FuzzRecordsAreRejectedOrBecomeJSON(f *testing.F) {
	entries := []byte(`[{"kind":"assistant","text":"hi"}]`)
	f.Add(wire.Marshal(&pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Terminal{Terminal: &pb.ChatIngressTerminal{
		State: "completed", CompressedProjection: zstd.EncodeTo(nil, entries), UncompressedBytes: uint64(len(entries)), Sha256: fmt.Sprintf("%x", sha256.Sum256(entries)),
	}}}))
	f.Add(wire.Marshal(&pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Delta{Delta: &pb.ChatIngressDelta{EventJson: `{"type":"tool_status"}`, WorkerId: "w"}}}))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		sent := new(pb.ChatIngressRecord)
		if proto.Unmarshal(encoded, sent) != nil {
			return
		}
		batch := runs.Batch{Origin: runs.Origin{RunID: "R", Conversation: "c"}, FirstSeq: 1, Records: []runs.Record{record(sent)}}
		out := runs.NewConversation(journal.Key{Conversation: "c"}, 0, runs.Timeouts{}).Apply(batch, time.Unix(1, 0))
		if ack := out.Acks[0]; (ack.Action == runs.Rejected) != (ack.Through == 0) || ack.Action == runs.Rejected && (ack.Code == "" || len(out.Change.Events) > 0) {
			t.Errorf("got %+v with %d events", ack, len(out.Change.Events))
		}
		for _, e := range out.Change.Events {
			if !json.Valid(e.Payload) || !utf8.Valid(e.Payload) {
				t.Errorf("got %q", e.Payload)
			}
		}
	})
}
