package browserlink

import (
	"bytes"

	"github.com/klauspost/compress/gzip"

	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// minPackedBytes is about one packet, below which packing saves no time.
const minPackedBytes = 1400

// packedCatchUpFrame merges a replay and compresses it, with the one method that every browser can undo.
func packedCatchUpFrame(m *ports.Message, up runs.CatchUp) []byte {
	whole := subscribeResult(up)
	whole.EventsJson = up.Merged()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(wire.Marshal(whole)) // a buffer takes every write
	_ = packer.Close()
	result := &pb.ChatSubscribeResult{ConversationId: up.Conversation, Packed: packed.Bytes()}
	return framed(&pb.WebServerFrame{RequestId: m.RequestID, AgentId: string(m.Agent), Payload: &pb.WebServerFrame_ChatSubscribed{ChatSubscribed: result}})
}
