package runs_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/runs"
)

func FuzzProjectionIsShownAsItWasSent(f *testing.F) {
	f.Add(` [{"text":"<a>\u2028\""}]`)
	f.Add("[\xff]")
	f.Fuzz(func(t *testing.T, entries string) {
		payload, ack := ingest(runs.CheckpointRecord(projection(1, entries), uncompressed))
		var array []json.RawMessage
		var shown struct {
			Entries string `json:"entries_json"`
		}
		isArray := json.Unmarshal([]byte(entries), &array) == nil && array != nil && utf8.ValidString(entries)
		if _ = json.Unmarshal(payload, &shown); isArray != (ack.Action == runs.Continue) || isArray && shown.Entries != entries {
			t.Errorf("got %s, %+v", payload, ack)
		}
	})
}

func FuzzHeadingAgreesWithEncodingJSON(f *testing.F) {
	f.Add([]byte(`{"type":"token","a":{"text":"inner"},"t\u0065xt":"a\n\ud83d"}`))
	f.Fuzz(func(t *testing.T, event []byte) {
		payload, _ := ingest(runs.DeltaRecord(event, ""))
		var members map[string]json.RawMessage
		if json.Unmarshal(payload, &members) != nil {
			return
		}
		var kind, text string
		_, _ = json.Unmarshal(members["type"], &kind), json.Unmarshal(members["text"], &text)
		if got := runs.ReadHeading(payload); got.Type != kind || got.Text != text || got.RunID != "R" {
			t.Errorf("got %+v from %s", got, payload)
		}
	})
}

// Each byte of order sends a piece. Its top bit spoils that piece.
func FuzzFragmentsMakeTheRecordOrNothing(f *testing.F) {
	f.Add([]byte("abcdefg"), uint8(2), []byte{2, 0, 0, 1})
	f.Add([]byte("abcd"), uint8(1), []byte{0x80, 1, 0, 1})
	f.Fuzz(func(t *testing.T, record []byte, size uint8, order []byte) {
		pieces, seen, spoilt := slices.Collect(slices.Chunk(record, int(size)+1)), map[int]bool{}, false
		var assembler runs.Assembler
		for _, step := range order {
			index := int(step&0x7f) % max(len(pieces), 1)
			piece := runs.Fragment{Seq: 1, Index: uint32(index), Count: uint32(len(pieces)), RecordBytes: uint64(len(record)), SHA256: fmt.Sprintf("%x", sha256.Sum256(record))}
			if len(pieces) > 0 {
				piece.Chunk = pieces[index]
			}
			if step&0x80 != 0 {
				piece.Chunk, spoilt = bytes.ToUpper(piece.Chunk), true
			}
			if piece.Malformed() != nil {
				return
			}
			seen[index] = true
			got, fault := assembler.Add(piece, time.Unix(1, 0))
			if got != nil && !bytes.Equal(got, record) || !spoilt && (fault != nil || (got != nil) != (len(seen) == len(pieces))) {
				t.Fatalf("got %q, %v after %d of %d pieces", got, fault, len(seen), len(pieces))
			}
			if got != nil || fault != nil {
				seen, spoilt = map[int]bool{}, false
			}
		}
	})
}
