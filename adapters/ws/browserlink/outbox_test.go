package browserlink_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/adapters/ws/browserlink"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/ports/porttest"
	"github.com/patchbay/patchbay/proto/pb"
)

// lobby lets everyone in and hands their outboxes to the test.
type lobby chan ports.Outbox

func (l lobby) Join(viewer ports.Outbox, _ credentials.Grant) { l <- viewer }
func (lobby) Leave(ports.Outbox)                              {}
func (lobby) Agents(context.Context) ([]agents.Status, error) { return nil, nil }
func (lobby) Subscribe(ports.Caller, string) error            { return nil }
func (lobby) Unsubscribe(ports.Caller, string)                {}

func (lobby) AdmitViewer(context.Context, string, func()) (credentials.Grant, func(), error) {
	return credentials.Everything(), func() {}, nil
}

func TestOutboxContract(t *testing.T) {
	porttest.Outbox(t, func(t *testing.T, maxEventBytes int) (ports.Outbox, func() porttest.Received) {
		config := ws.Config{MaxBrowsers: 1, BrowserHeartbeat: time.Hour, WriteTimeout: time.Minute, EventBacklogBytes: maxEventBytes}
		joined := make(lobby, 1)
		listener := ws.NewListener(config, new(ports.Usage), slog.New(slog.DiscardHandler))
		server := httptest.NewServer(browserlink.Handler(listener, browserlink.UseCases{Directory: joined, Hub: joined, Workspace: joined}))
		t.Cleanup(server.Close)
		conn, response, err := websocket.DefaultDialer.Dial(strings.Replace(server.URL, "http", "ws", 1), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		t.Cleanup(func() { conn.Close() })
		hello, _ := proto.Marshal(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2}}})
		if err := conn.WriteMessage(websocket.BinaryMessage, hello); err != nil {
			t.Fatal(err)
		}
		receive(t, conn)
		return <-joined, func() porttest.Received { return receive(t, conn) }
	})
}

func receive(t *testing.T, conn *websocket.Conn) porttest.Received {
	t.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(20 * time.Second))
	_, data, err := conn.ReadMessage()
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		return porttest.Received{Closed: ports.CloseReason{Code: closed.Code, Text: closed.Text}}
	}
	frame := new(pb.WebServerFrame)
	if err := errors.Join(err, proto.Unmarshal(data, frame)); err != nil {
		t.Fatal(err)
	}
	return porttest.Received{
		Conversation: frame.GetChatEvent().GetConversationId() + frame.GetChatSubscriptionReset().GetConversationId(),
		Seq:          frame.GetChatEvent().GetSeq(),
		Reset:        frame.GetChatSubscriptionReset() != nil,
		Accepted:     frame.GetChatAccepted() != nil,
	}
}
