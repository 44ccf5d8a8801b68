package agent_test

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestUpKeepsTheGatewaysTokenFromEngines(t *testing.T) {
	t.Setenv("SIGN_IN", "http://host/#token="+token)
	t.Setenv("KEPT", "yes")
	b := openBrowser(t, startUp(t))
	b.send(`hello{protocol_version:2 token:"` + token + `"}`)
	b.await(func(f *pb.WebServerFrame) bool { return f.GetStatus().GetChatRuntimeReady() })
	b.send(`chat_command{type:"chat.submit" request{client_request_id:"key" message:"env"}}`)
	id := b.await(func(f *pb.WebServerFrame) bool { return f.GetHistoryEvent().GetConversation().GetMessageCount() == 2 }).
		GetHistoryEvent().GetConversationId()
	b.send(`agent_request{history_get{conversation_id:"` + id + `"}}`)
	messages := b.await(func(f *pb.WebServerFrame) bool { return f.GetAgentResponse() != nil }).
		GetAgentResponse().GetHistoryGetResp().GetMessagesJson()

	// The environment is not printed: it is that of whoever runs the tests.
	equal(t, []bool{strings.Contains(messages, "KEPT=yes"), strings.Contains(messages, token)}, []bool{true, false})
}

// startUp runs a real gateway with its agent, and returns the browser link's URL.
func startUp(t *testing.T) string {
	data := t.TempDir()
	gateway := app.DefaultGatewayConfig()
	gateway.Token, gateway.Addr, gateway.Database = token, "127.0.0.1:0", filepath.Join(data, "gateway.db")
	gateway.ChatPrepareTimeout = 30 * time.Second
	agent := app.AgentConfig{ID: "local", DataDir: data, Roots: []string{t.TempDir()}, Engines: []string{acptest.Command("Scripted", acptest.Loads)}}
	ready, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(ready)
		ended <- app.Up(t.Context(), gateway, agent, slog.New(slog.DiscardHandler), func(url string) { ready <- url })
	}()
	t.Cleanup(func() { equal(t, <-ended, nil) })
	base, _, _ := strings.Cut(<-ready, "#")
	return "ws" + strings.TrimPrefix(base, "http") + "ws/v2"
}

type browser struct {
	t      *testing.T
	socket *websocket.Conn
}

func openBrowser(t *testing.T, url string) browser {
	socket, response, err := websocket.DefaultDialer.DialContext(t.Context(), url, nil)
	equal(t, err, nil)
	response.Body.Close()
	t.Cleanup(func() { socket.Close() })
	equal(t, socket.SetReadDeadline(time.Now().Add(30*time.Second)), nil)
	return browser{t, socket}
}

// send takes a frame's arm in protobuf's text format.
func (b browser) send(arm string) {
	b.t.Helper()
	frame := &pb.WebClientFrame{}
	equal(b.t, prototext.Unmarshal([]byte(`request_id:"request" agent_id:"local" `+arm), frame), nil)
	data, _ := proto.Marshal(frame)
	equal(b.t, b.socket.WriteMessage(websocket.BinaryMessage, data), nil)
}

func (b browser) await(wanted func(*pb.WebServerFrame) bool) *pb.WebServerFrame {
	b.t.Helper()
	for {
		_, data, err := b.socket.ReadMessage()
		equal(b.t, err, nil)
		frame := &pb.WebServerFrame{}
		if equal(b.t, proto.Unmarshal(data, frame), nil); wanted(frame) {
			return frame
		}
	}
}
