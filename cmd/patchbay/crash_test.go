package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

const agentID = "laptop"

type link struct {
	t *testing.T
	*websocket.Conn
}

func dial(t *testing.T, url string) link {
	t.Helper()
	conn, response, err := websocket.DefaultDialer.Dial(url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	t.Cleanup(func() { conn.Close() })
	return link{t, conn}
}

// write ignores failure: the gateway may have been killed.
func (l link) write(frame proto.Message) {
	data, _ := proto.Marshal(frame)
	_ = l.WriteMessage(websocket.BinaryMessage, data)
}

// writeText fills frame from protobuf's text format, and writes it.
func (l link) writeText(frame proto.Message, format string, args ...any) {
	l.t.Helper()
	if err := prototext.Unmarshal(fmt.Appendf(nil, format, args...), frame); err != nil {
		l.t.Fatal(err)
	}
	l.write(frame)
}

// readUntil reads into frame until done holds.
func (l link) readUntil(frame proto.Message, done func() bool) {
	l.t.Helper()
	for ok := false; !ok; ok = done() {
		if err := l.read(frame); err != nil {
			l.t.Fatalf("%v after %v", err, frame)
		}
	}
}

func (l link) read(frame proto.Message) error {
	_ = l.SetReadDeadline(time.Now().Add(patience))
	_, data, err := l.ReadMessage()
	if err != nil {
		return err
	}
	return proto.Unmarshal(data, frame)
}

// agent speaks of one conversation at a time.
type agent struct {
	link
	conversation string
	padding      int // bytes added to each token
}

func connectAgent(t *testing.T, address string) agent {
	t.Helper()
	return connectAgentAs(t, address, agentID)
}

func connectAgentAs(t *testing.T, address, id string) agent {
	t.Helper()
	a := agent{link: dial(t, "ws://"+address+"/ws/v2/agent"), conversation: "c"}
	hello := &pb.ClientHello{ProtocolVersion: 2, Token: token, AgentId: id, Capabilities: []string{"CHAT_INGRESS_V1"}}
	a.write(&pb.AgentClientFrame{Payload: &pb.AgentClientFrame_Hello{Hello: hello}})
	if frame := new(pb.AgentServerFrame); a.read(frame) != nil || !frame.GetHello().GetOk() {
		t.Fatalf("hello: %v", frame)
	}
	return a
}

func (a agent) send(e *pb.AgentEnvelope) {
	a.write(&pb.AgentClientFrame{Payload: &pb.AgentClientFrame_Envelope{Envelope: e}})
}

// serveUntil answers pings until an envelope is wanted. It returns nil if the link ends first.
func (a agent) serveUntil(wanted func(*pb.GatewayEnvelope) bool) *pb.GatewayEnvelope {
	for frame := new(pb.AgentServerFrame); a.read(frame) == nil; {
		e := frame.GetEnvelope()
		if e.GetPing() != nil {
			a.send(&pb.AgentEnvelope{RequestId: e.RequestId, Payload: &pb.AgentEnvelope_Pong{Pong: &pb.PongResponse{}}})
		} else if wanted(e) {
			return e
		}
	}
	return nil
}

func isAck(e *pb.GatewayEnvelope) bool     { return e.GetChatIngressAck() != nil }
func isCommand(e *pb.GatewayEnvelope) bool { return e.GetChatCommand() != nil }

// say sends the record numbered seq, a token whose text is that number.
func (a agent) say(runID string, seq uint64) {
	var padding string
	if a.padding > 0 {
		padding = `,"padding":"` + strings.Repeat("x", a.padding) + `"`
	}
	delta := &pb.ChatIngressDelta{EventJson: fmt.Sprintf(`{"type":"token","text":"%d"%s}`, seq, padding)}
	a.send(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: &pb.ChatIngressBatch{
		RunId: runID, ConversationId: a.conversation, FirstSeq: seq, Records: []*pb.ChatIngressRecord{{Payload: &pb.ChatIngressRecord_Delta{Delta: delta}}},
	}}})
}

// viewer keeps its cursor from one link to the next, and demands each token once and in order.
type viewer struct {
	link
	agent  string // agentID, if empty
	epoch  string
	seq    int64
	tokens uint64
}

func (v *viewer) connect(t *testing.T, address string) {
	t.Helper()
	v.link = dial(t, "ws://"+address+"/ws/v2")
	v.write(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token}}})
	v.ask(&pb.WebClientFrame{Payload: &pb.WebClientFrame_ChatSubscribe{ChatSubscribe: &pb.ChatSubscribeRequest{ConversationId: "c", StreamEpoch: v.epoch, AfterSeq: v.seq}}})
	result := v.answer().GetChatSubscribed()
	if result == nil || result.Reset_ {
		t.Fatalf("subscribing after %d: %v", v.seq, result)
	}
	v.epoch = result.StreamEpoch
	for _, payload := range result.EventsJson {
		v.see(payload)
	}
}

func (v *viewer) ask(frame *pb.WebClientFrame) {
	frame.RequestId, frame.AgentId = "request", cmp.Or(v.agent, agentID)
	v.write(frame)
}

func (v *viewer) submit(key string) {
	request := &pb.ChatRequest{ConversationId: "c", ClientRequestId: key, Message: "count"}
	v.ask(&pb.WebClientFrame{Payload: &pb.WebClientFrame_ChatCommand{ChatCommand: &pb.ChatCommandRequest{Type: "chat.submit", Request: request}}})
}

// next takes a frame, or returns nil at the end of the link.
func (v *viewer) next() *pb.WebServerFrame {
	frame := new(pb.WebServerFrame)
	if v.read(frame) != nil {
		return nil
	}
	if event := frame.GetChatEvent(); event != nil {
		v.see(event.PayloadJson)
	}
	return frame
}

func (v *viewer) answer() *pb.WebServerFrame {
	for {
		if frame := v.next(); frame == nil || frame.RequestId != "" {
			return frame
		}
	}
}

func (v *viewer) see(payload []byte) {
	var event struct {
		Type, Text string
		Seq        int64
	}
	_ = json.Unmarshal(payload, &event)
	if v.seq++; event.Type == "token" {
		v.tokens++
	}
	if event.Seq != v.seq || event.Type == "run_finished" || event.Type == "token" && event.Text != strconv.FormatUint(v.tokens, 10) {
		v.t.Fatalf("got %.200s as seq %d, token %d", payload, v.seq, v.tokens)
	}
}

func serve(t *testing.T, home string) *process {
	return launch(t, home, nil, "serve", "--token", token, "--http-addr", anyPort, "--chat-prepare-timeout", patience.String())
}
