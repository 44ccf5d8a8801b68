package gatewaytest

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/proto/pb"
)

func visitorClosed(t *testing.T, visitor *websocket.Conn, code int) (reason string) {
	t.Helper()
	_, _, err := visitor.ReadMessage()
	closed, ok := errors.AsType[*websocket.CloseError](err)
	if !ok || closed.Code != code {
		t.Fatalf("got %v, want close %d", err, code)
	}
	return closed.Text
}

func TestVisitorsSocketCarriesMessagesBothWays(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	dialling := s.BeginSocket(s.URL("ws", sitePath+"hmr?token=1"), http.Header{
		"Origin": {"null"}, "Sec-Websocket-Protocol": {"other, vite-hmr"}, "Authorization": {"Bearer " + gatewayToken},
	})
	c := s.owner.AwaitStream("WS_DIAL")
	equal(t, "the dial", []string{c.Path, c.Header("Sec-WebSocket-Protocol"), c.Header("Sec-WebSocket-Key"), c.Header("Authorization")},
		[]string{"/hmr?token=1", "other, vite-hmr", "", ""})
	c.Send("WS_DIAL_OK", `ws_subprotocol:"vite-hmr"`)
	visitor := (<-dialling).Opened()
	equal(t, "the subprotocol", visitor.Subprotocol(), "vite-hmr")

	for _, test := range []struct {
		kind int
		body string
	}{{websocket.TextMessage, "héllo"}, {websocket.BinaryMessage, ""}, {websocket.BinaryMessage, strings.Repeat("\xff\x00\x01", 100_000)}} {
		must(t, visitor.WriteMessage(test.kind, []byte(test.body)))
		s.owner.SendEnvelope(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_TunnelFrame{TunnelFrame: c.Expect("WS_FRAME", "")}})
		kind, echo, err := visitor.ReadMessage()
		must(t, err)
		equal(t, "the echo", []any{kind, string(echo)}, []any{test.kind, test.body})
	}
	must(t, visitor.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(4001, "bye")))
	c.Expect("WS_CLOSE", `ws_close_code:4001 ws_close_reason:"bye"`)
	s.owner.None(s.Viewer(), `tunnel_frame{kind:TUNNEL_FRAME_KIND_CANCEL}`)
}

func TestVisitorsRefusedDialIs502(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	for _, kind := range []string{"WS_DIAL_ERROR", "ERROR", "CANCEL", "WS_CLOSE"} {
		dialling := s.BeginSocket(s.URL("ws", sitePath), nil)
		c := s.owner.AwaitStream("WS_DIAL")
		c.Send(kind, `error:"nothing listens"`)
		(<-dialling).Says(http.StatusBadGateway, "nothing listens")
		c.Expect("CANCEL", "")
	}
}

func TestVisitorLearnsWhyItsSocketClosed(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	for _, test := range []struct {
		kind, fields string
		code         int
		reason       string
	}{
		{"WS_CLOSE", ``, 1000, ""},
		{"WS_CLOSE", `ws_close_code:4002 ws_close_reason:"` + strings.Repeat("é", 100) + `"`, 4002, strings.Repeat("é", 61)},
		{"WS_CLOSE", `ws_close_code:1006`, 1011, ""},
		{"ERROR", `error:"reset"`, 1011, "reset"},
		{"CANCEL", ``, 1011, ""},
	} {
		c, visitor := s.Socket()
		c.Send(test.kind, test.fields)
		equal(t, "the reason", visitorClosed(t, visitor, test.code), test.reason)
	}
	_, visitor := s.Socket()
	s.owner.Drop()
	visitorClosed(t, visitor, websocket.CloseGoingAway)
}

func TestAgentLearnsWhyAVisitorsSocketClosed(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	c, visitor := s.Socket()
	must(t, visitor.Close())
	c.Expect("WS_CLOSE", `ws_close_code:1001`)

	c, visitor = s.Socket()
	must(t, visitor.WriteMessage(websocket.BinaryMessage, make([]byte, 16<<20+1)))
	visitorClosed(t, visitor, websocket.CloseMessageTooBig)
	c.Expect("WS_CLOSE", `ws_close_code:1009`)
	s.owner.none(`envelope{tunnel_frame{kind:TUNNEL_FRAME_KIND_WS_FRAME}}`)
}

func TestShutdownClosesVisitorsSocketsAndWaitsForNone(t *testing.T) {
	t.Parallel()
	s := startSite(t, withSmallSockets())
	_, visitor := s.Socket()
	stalled, _ := s.Socket()
	stalled.SendBytes(pb.TunnelFrameKind_TUNNEL_FRAME_KIND_WS_FRAME, strings.Repeat("x", 12<<20))
	s.owner.Settle()

	// The rig's write timeout is an hour.
	began := time.Now()
	s.Stop()
	equal(t, "stopped within 5 s", time.Since(began) < 5*time.Second, true)
	visitorClosed(t, visitor, websocket.CloseServiceRestart)
}
