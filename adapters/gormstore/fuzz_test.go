package gormstore

import (
	"bytes"
	"testing"

	"github.com/patchbay/patchbay/domain/journal"
)

func FuzzChunksDecodeOrFail(f *testing.F) {
	f.Add(appendEvents(nil, []journal.Event{{Seq: 1, AtMilli: 2, Payload: []byte("x")}}), uint16(3))
	f.Fuzz(func(t *testing.T, chunk []byte, at uint16) {
		blob := sealed(bytes.Clone(chunk))
		if events, err := readEvents(blob); err != nil && !isDamage(err) || len(events) > len(chunk) {
			t.Errorf("got %d events, %v", len(events), err)
		}
		blob[int(at)%len(blob)] ^= 1
		if _, err := readEvents(blob); !isDamage(err) {
			t.Errorf("got %v after a bit was flipped", err)
		}
	})
}
