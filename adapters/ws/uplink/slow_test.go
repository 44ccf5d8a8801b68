package uplink

import (
	"errors"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/internal/patient/patienttest"
	"github.com/patchbay/patchbay/domain/shells"
	"github.com/patchbay/patchbay/proto/pb"
)

// On a trickle this takes five minutes.
var longText = strings.Repeat("x", 300)

func trickle(t *testing.T, frame proto.Message) *websocket.Conn {
	data, err := proto.Marshal(frame)
	if err != nil {
		t.Fatal(err)
	}
	return patienttest.Trickle(t, websocket.BinaryMessage, data)
}

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

func TestAgentLinkOutlastsASlowMessageButNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		command := &pb.GatewayEnvelope_ChatCommand{ChatCommand: &pb.ChatCommandRequest{Request: &pb.ChatRequest{Message: longText}}}
		socket := trickle(t, &pb.AgentServerFrame{Payload: &pb.AgentServerFrame_Envelope{Envelope: &pb.GatewayEnvelope{Payload: command}}})
		c := newConnection(nil, socket, defaultHeartbeat*time.Second, maxOutboundBytes)
		if err := c.readLoop(t.Context()); !isTimeout(err) || len(c.commands) != 1 {
			t.Errorf("got %d commands and then %v, want 1 and a timeout", len(c.commands), err)
		}
	})
}

type typedInto struct {
	Terminals
	typed []byte
}

func (s *typedInto) Input(_ shells.Ref, data []byte) error {
	s.typed = append(s.typed, data...)
	return nil
}

func TestTerminalLinkOutlastsASlowPasteButNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paste, shell := &pb.TerminalStreamFrame{Kind: "input", Data: []byte(longText)}, &typedInto{}
		l := &terminalLink{socket: trickle(t, &pb.TerminalServerFrame{Payload: &pb.TerminalServerFrame_Frame{Frame: paste}}), terminals: shell}
		if err := l.readLoop(t.Context()); !isTimeout(err) || string(shell.typed) != longText {
			t.Errorf("got %d bytes and then %v, want %d and a timeout", len(shell.typed), err, len(longText))
		}
	})
}
