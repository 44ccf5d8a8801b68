package terminallink

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/proto/pb"
)

func FuzzTheHeaderIsThatOfTheFramePassedOn(f *testing.F) {
	f.Add(wire.Append(nil, wire.Carried, wire.Marshal(&pb.TerminalStreamFrame{Kind: " input", SessionId: "s", StreamId: "a", Data: []byte("ls")})))
	f.Fuzz(func(t *testing.T, message []byte) {
		got, ok, _ := decode(message)
		if !ok {
			return
		}
		passed := new(pb.TerminalStreamFrame)
		err := proto.Unmarshal(got.Encoded, passed)
		if err != nil || got.Kind != strings.TrimSpace(passed.Kind) || got.SessionID != strings.TrimSpace(passed.SessionId) || got.StreamID != strings.TrimSpace(passed.StreamId) {
			t.Errorf("judged %+v and passed on %v, %v", got.Header, passed, err)
		}
	})
}
