package runs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/domain/runs"
)

// ingest gives a fresh run one record, and returns the last event and the ack.
func ingest(record runs.Record) (payload []byte, ack runs.Ack) {
	c := runs.NewConversation(key, 0, timeouts)
	out := c.Apply(runs.Batch{Origin: runs.Origin{RunID: "R", Conversation: "c"}, FirstSeq: 1, Records: []runs.Record{record}}, time.Unix(1, 0))
	if events := out.Change.Events; len(events) > 0 {
		payload = events[len(events)-1].Payload
	}
	return payload, out.Acks[0]
}

func TestDeltasKeepTheirBytes(t *testing.T) {
	const head = `"conversation_id":"c","run_id":"R","seq":2`
	long := strings.Repeat("长", 70) + `\r\nb\rc\nd`
	note := `{"chars":77,"lines":4,"truncated":true}`
	for name, c := range map[string]struct{ in, worker, want string }{
		"large integers and markup": {`{"type":"x","n":9007199254740993,"s":"<b>&"}`, "", `{"type":"x",` + head + `,"n":9007199254740993,"s":"<b>&"}`},
		"forged identity":           {` { "s\u0065q" : 9 , "run_id":"other","type":" x ", "conversation_id":{"a":["}"]} } `, "", `{"type":"x",` + head + `}`},
		"worker id":                 {`{"type":"x","worker_id":"old"}`, "w", `{"type":"x",` + head + `,"worker_id":"w"}`},
		"short tool result":         {`{"type":"tool_result","content":"ok"}`, "", `{"type":"tool_result",` + head + `,"content":"ok"}`},
		"long tool result": {
			`{"type":"tool_result","content":"` + long + `"}`, "",
			`{"type":"tool_result",` + head + `,"content":"` + strings.Repeat("长", 66) + `","__liveagent_stream_preview":{"fields":{"content":` + note + `}}}`,
		},
		"long block with an earlier note": {
			`{"type":"tool_result","content":[7,{"__liveagent_stream_preview":{"v":2},"text":"` + long + `"}]}`, "",
			`{"type":"tool_result",` + head + `,"content":[7,{"text":"` + strings.Repeat("长", 66) + `","__liveagent_stream_preview":{"fields":{"text":` + note + `},"v":2}}]}`,
		},
	} {
		if got, _ := ingest(runs.DeltaRecord([]byte(c.in), c.worker)); string(got) != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func FuzzDeltaAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"type":"token","text":"a\"b\\"}`, `{"type":"t","a":[{"b":null},1e3],"":true}`, `{"type":"tool_result","content":[{}]}`, `[]`, `{`} {
		f.Add([]byte(seed))
	}
	decode := func(text []byte) (object map[string]any, err error) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		return object, decoder.Decode(&object)
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		payload, _ := ingest(runs.DeltaRecord(in, ""))
		if payload == nil {
			return
		}
		got, err := decode(payload)
		if err != nil {
			t.Fatalf("%s became %s: %v", in, payload, err)
		}
		want, _ := decode(in)
		for _, own := range []string{"type", "conversation_id", "run_id", "seq"} {
			want[own] = got[own]
		}
		if got["run_id"] != "R" || got["type"] != "tool_result" && !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s", in, payload)
		}
	})
}

func TestBadRecordsAreRejectedWithTheirCause(t *testing.T) {
	checkpoint := func(edit func(*runs.PackedProjection)) runs.Record {
		p := projection(1, "[]")
		edit(&p)
		return runs.CheckpointRecord(p, uncompressed)
	}
	inflating := func(err error) runs.Record {
		return runs.CheckpointRecord(projection(1, "[]"), func([]byte) ([]byte, error) { return nil, err })
	}
	for _, c := range []struct {
		code   string
		record runs.Record
	}{
		{"invalid_record", runs.Record{}},
		{"invalid_delta_json", runs.DeltaRecord([]byte(`["type"]`), "")},
		{"invalid_delta_json", runs.DeltaRecord(nil, "")},
		{"invalid_delta_type", runs.DeltaRecord([]byte(`{"type":7}`), "")},
		{"event_too_large", runs.DeltaRecord([]byte(`{"type":"token","text":"`+strings.Repeat("x", 4<<20)+`"}`), "")},
		{"invalid_terminal_state", runs.TerminalRecord(runs.PackedProjection{}, runs.Ending{Status: "paused"}, uncompressed)},
		{"projection_too_large", checkpoint(func(p *runs.PackedProjection) { p.PlainBytes = 64<<20 + 1 })},
		{"projection_too_large", inflating(runs.ErrInflatesTooFar)},
		{"invalid_checkpoint", checkpoint(func(p *runs.PackedProjection) { p.Compressed = nil })},
		{"invalid_projection_compression", inflating(errors.New("bad magic"))},
		{"projection_size_mismatch", checkpoint(func(p *runs.PackedProjection) { p.PlainBytes++ })},
		{"invalid_projection_sha256", checkpoint(func(p *runs.PackedProjection) { p.SHA256 = "abc" })},
		{"projection_hash_mismatch", checkpoint(func(p *runs.PackedProjection) { p.Compressed = []byte("{}") })},
		{"invalid_projection_json", runs.CheckpointRecord(projection(1, "{}"), uncompressed)},
		{"invalid_projection_json", runs.CheckpointRecord(projection(1, "[\"\xff\"]"), uncompressed)},
		{"invalid_checkpoint_revision", checkpoint(func(p *runs.PackedProjection) { p.Revision = 1 << 63 })},
		{"invalid_checkpoint_coverage", checkpoint(func(p *runs.PackedProjection) { p.CoversThrough = 1 })},
		{"", checkpoint(func(p *runs.PackedProjection) { p.SHA256 = strings.ToUpper(p.SHA256) })},
	} {
		if _, ack := ingest(c.record); ack.Code != c.code || (ack.Action == runs.Rejected) != (c.code != "") {
			t.Errorf("got %+v, want code %q", ack, c.code)
		}
	}
}

func TestProjectionsMustFollowTheLast(t *testing.T) {
	for code, edit := range map[string]func(*runs.Batch, *runs.PackedProjection){
		"stale_checkpoint":                func(_ *runs.Batch, p *runs.PackedProjection) { p.Revision = 1 },
		"conflicting_checkpoint_revision": func(_ *runs.Batch, p *runs.PackedProjection) { p.Revision = 2 },
		"checkpoint_does_not_cover_gap":   func(b *runs.Batch, _ *runs.PackedProjection) { b.FirstSeq = 9 },
	} {
		w := newWorld(t)
		w.do(strings.Fields("batch R 1 a checkpoint"))
		batch, p := runs.Batch{Origin: runs.Origin{RunID: "R", Conversation: "c"}, FirstSeq: 3}, projection(3, "[3]")
		edit(&batch, &p)
		batch.Records = []runs.Record{runs.CheckpointRecord(p, uncompressed)}
		if ack := w.apply(batch).Acks[0]; ack.Code != code || ack.Through != 2 {
			t.Errorf("got %+v, want %s at 2", ack, code)
		}
	}
}

func TestAHugeProjectionSendsViewersToHistory(t *testing.T) {
	payload, ack := ingest(runs.CheckpointRecord(projection(1, `["`+strings.Repeat("x", 4<<20)+`"]`), uncompressed))
	want := `"revision":1,"entries_json":"[]","content_complete":false,"history_required":true,"sha256":""}`
	if ack.Through != 1 || !strings.HasSuffix(string(payload), want) {
		t.Errorf("got %.200s and %+v", payload, ack)
	}
}

func TestFragmentsJoinInAnyOrderOrSayWhatIsWrong(t *testing.T) {
	piece := func(index uint32, chunk string, edits ...func(*runs.Fragment)) runs.Fragment {
		f := runs.Fragment{Origin: runs.Origin{RunID: "R"}, Seq: 1, Index: index, Count: 2, Chunk: []byte(chunk), RecordBytes: 4, SHA256: projection(1, "abcd").SHA256}
		for _, edit := range edits {
			edit(&f)
		}
		return f
	}
	for want, pieces := range map[string][]runs.Fragment{
		"abcd":                       {piece(1, "cd"), piece(1, "cd"), piece(0, "ab")},
		"fragment_conflict":          {piece(0, "ab"), piece(0, "xx")},
		"fragment_size_mismatch":     {piece(0, "ab"), piece(1, "c")},
		"fragment_hash_mismatch":     {piece(0, "ab"), piece(1, "xx")},
		"fragment_metadata_mismatch": {piece(0, "ab"), piece(1, "cd", func(f *runs.Fragment) { f.Count = 3 })},
		"invalid_fragment":           {piece(0, "ab", func(f *runs.Fragment) { f.Seq = 0 })},
		"invalid_fragment_index":     {piece(2, "ab")},
		"fragment_chunk_too_large":   {piece(0, "")},
		"fragment_record_too_large":  {piece(0, "ab", func(f *runs.Fragment) { f.RecordBytes = 65<<20 + 1 })},
		"invalid_fragment_sha256":    {piece(0, "ab", func(f *runs.Fragment) { f.SHA256 = "" })},
	} {
		var assembler runs.Assembler
		var got string
		for _, f := range pieces {
			record, fault := []byte(nil), f.Malformed()
			if fault == nil {
				record, fault = assembler.Add(f, time.Unix(0, 0))
			}
			if got += string(record); fault != nil {
				got += fault.Code
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	var assembler runs.Assembler
	add := func(seq int, at time.Duration) string {
		_, fault := assembler.Add(piece(0, "ab", func(f *runs.Fragment) { f.Seq = uint64(seq) }), time.Unix(0, 0).Add(at))
		return fmt.Sprint(fault)
	}
	for seq := range 64 {
		add(seq+1, 0)
	}
	if full, later := add(65, 0), add(65, 31*time.Second); !strings.Contains(full, "fragment_limit_exceeded") || later != "<nil>" {
		t.Errorf("a 65th set got %s, and %s once the others had expired", full, later)
	}
}
