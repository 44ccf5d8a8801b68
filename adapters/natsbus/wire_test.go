package natsbus

import (
	"bytes"
	"testing"
)

func FuzzFramesDecodeOrFail(f *testing.F) {
	f.Add(frame{kindChunk, 1, 2, 3, 4, []byte("chunk")}.appendTo(nil))
	f.Add([]byte{byte(kindBeat)})
	f.Fuzz(func(t *testing.T, data []byte) {
		if parsed, ok := parseFrame(data); ok && !bytes.Equal(parsed.appendTo(nil), data) {
			t.Fatalf("%x gave %+v", data, parsed)
		}
	})
}
