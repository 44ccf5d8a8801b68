package agentlink

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/adapters/ws/internal/convert"
	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// outbox is an agent's ports.Outbox. Chat and pings go ahead of relayed requests, and those ahead of tunnels.
type outbox struct{ *socket.Conn }

func (o *outbox) Send(m *ports.Message) error {
	if request, ok := m.Body.(ports.Request); ok {
		return o.Deliver(envelopeFrame(socket.Data, m, request.Envelope))
	}
	frame := envelopeFrame(socket.Control, m, wire.Marshal(envelopeOf(m.Body)))
	if tunnelled, ok := m.Body.(tunnels.Frame); ok {
		frame.Class, frame.Urgent = socket.Bulk, tunnelled.Kind == tunnels.Cancel
		return o.Queue(frame)
	}
	if order, ok := m.Body.(runs.Order); ok && order.Command != nil {
		return o.Queue(frame)
	}
	// An agent that missed any of the rest would wait for it; on a new link it is put right.
	return o.QueueOrClose(frame)
}

func (o *outbox) ping() {
	_ = o.Send(&ports.Message{RequestID: "ping-" + uuid.NewString(), Body: ports.Ping{}})
}

func envelopeFrame(class socket.Class, m *ports.Message, envelope []byte) socket.Frame {
	size := wire.Size(wire.RequestID, len(m.RequestID)) + len(envelope)
	head := wire.AppendPrefix(make([]byte, 0, wire.MaxHeaderBytes+len(m.RequestID)), wire.Carried, size)
	return socket.Frame{Class: class, Head: wire.Append(head, wire.RequestID, m.RequestID), Body: envelope, Fragmented: true, Message: m}
}

func envelopeOf(body any) *pb.GatewayEnvelope {
	e := &pb.GatewayEnvelope{Timestamp: time.Now().Unix()}
	switch b := body.(type) {
	case runs.Ack:
		e.Payload = &pb.GatewayEnvelope_ChatIngressAck{ChatIngressAck: &pb.ChatIngressAck{
			RunId: b.RunID, ConversationId: b.Conversation, CommittedThrough: b.Through, ExpectedNext: b.Through + 1,
			Action: pb.ChatIngressAck_Action(b.Action), TerminalCommitted: b.TerminalCommitted, ErrorCode: b.Code, ErrorMessage: b.Message,
		}}
	case runs.Order:
		command := &pb.ChatCommandRequest{Type: runs.TypeCancel, Cancel: &pb.CancelChatRequest{ConversationId: b.Conversation}}
		if b.Command != nil {
			command = convert.CommandTo(b.Command)
		}
		e.Payload = &pb.GatewayEnvelope_ChatCommand{ChatCommand: command}
	case tunnels.State:
		e.Payload = &pb.GatewayEnvelope_TunnelState{TunnelState: convert.TunnelStateTo(b)}
	case tunnels.Frame:
		e.Payload = &pb.GatewayEnvelope_TunnelFrame{TunnelFrame: tunnelFrameTo(b)}
	case ports.Ping:
		e.Payload = &pb.GatewayEnvelope_Ping{Ping: &pb.PingRequest{Timestamp: e.Timestamp}}
	case ports.Watch:
		e.Payload = &pb.GatewayEnvelope_WorkspaceWatch{WorkspaceWatch: &pb.WorkspaceWatchRequest{Workdirs: b.Workdirs}}
	default:
		panic(fmt.Sprintf("an agent cannot be sent a %T", body))
	}
	return e
}
