package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

const subprotocol = "liveagent.v2.pb"

// patchbay is a gateway with default settings, but for how many may connect.
type patchbay struct{ *server }

func startPatchbay(b *testing.B, dataDir string, flags ...string) patchbay {
	flags = append(flags, "--token", token, "--http-addr", "127.0.0.1:0", "--data-dir", dataDir, "--max-browser-connections", "20000")
	return patchbay{launch(b, exec.Command(cmp.Or(os.Getenv("PATCHBAY_BINARY"), "../build/patchbay"), append([]string{"serve"}, flags...)...))}
}

func encoded(m proto.Message) []byte {
	bytes, _ := proto.Marshal(m)
	return bytes
}

// desk is an agent's link.
type desk struct{ *socket }

func (p patchbay) desk(id string, acked func(*pb.ChatIngressAck)) desk {
	d := desk{dial(p.b, "ws://"+p.address+"/ws/v2/agent", subprotocol)}
	d.write(encoded(&pb.AgentClientFrame{Payload: &pb.AgentClientFrame_Hello{Hello: &pb.ClientHello{
		ProtocolVersion: 2, Role: pb.ClientRole_CLIENT_ROLE_AGENT, AgentId: id, Token: token, Capabilities: []string{"CHAT_INGRESS_V1"},
	}}}))
	d.readUntil(func(message []byte) bool {
		frame := new(pb.AgentServerFrame)
		if proto.Unmarshal(message, frame) == nil && frame.GetEnvelope().GetChatIngressAck() != nil {
			acked(frame.GetEnvelope().GetChatIngressAck())
		}
		return frame.GetHello().GetOk()
	})
	return d
}

// batch sends records of the run that has the conversation's own id.
func (d desk) batch(conversation string, firstSeq int64, events ...string) {
	batch := &pb.ChatIngressBatch{RunId: conversation, ConversationId: conversation, FirstSeq: uint64(firstSeq)}
	for _, event := range events {
		batch.Records = append(batch.Records, &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Delta{Delta: &pb.ChatIngressDelta{EventJson: event}}})
	}
	envelope := &pb.AgentEnvelope{RequestId: "batch", Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: batch}}
	d.write(encoded(&pb.AgentClientFrame{Payload: &pb.AgentClientFrame_Envelope{Envelope: envelope}}))
}

func (p patchbay) agent(id string) func(*conversation, string) {
	d := p.desk(id, func(*pb.ChatIngressAck) {})
	return func(c *conversation, event string) { d.batch(c.id, c.said, event) }
}

func (p patchbay) viewer(c *conversation, hear func([]byte)) {
	s := dial(p.b, "ws://"+p.address+"/ws/v2", subprotocol)
	s.write(encoded(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token}}}))
	if c != nil {
		subscribe := &pb.WebClientFrame_ChatSubscribe{ChatSubscribe: &pb.ChatSubscribeRequest{ConversationId: c.id}}
		s.write(encoded(&pb.WebClientFrame{RequestId: "subscribe", AgentId: c.agent, Payload: subscribe}))
	}
	s.readUntil(func(message []byte) bool {
		frame := new(pb.WebServerFrame)
		if proto.Unmarshal(message, frame) == nil && frame.GetChatEvent() != nil {
			hear(frame.GetChatEvent().PayloadJson)
		}
		return frame.GetChatSubscribed() != nil || c == nil && frame.GetHello().GetOk()
	})
}

// overJSON is the same gateway with operators of the JSON link for viewers.
type overJSON struct{ patchbay }

func (p overJSON) viewer(_ *conversation, hear func([]byte)) {
	s := dial(p.b, "ws://"+p.address+"/", "")
	s.write(fmt.Appendf(nil, `{"type":"req","id":"1","method":"connect","params":{"minProtocol":4,"maxProtocol":4,
		"client":{"id":"bench","version":"1","platform":"linux","mode":"cli"},"scopes":["operator.read"],"auth":{"token":%q}}}`, token))
	s.readUntil(func(message []byte) bool {
		var frame struct {
			OK      bool
			Payload struct{ DeltaText string }
		}
		if json.Unmarshal(message, &frame) == nil {
			hear([]byte(frame.Payload.DeltaText))
		}
		return frame.OK
	})
}
