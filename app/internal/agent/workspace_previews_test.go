//go:build unix

package agent_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/proto/pb"
)

// devServer echoes requests, and the messages of sockets from its own origin.
func devServer(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !websocket.IsWebSocketUpgrade(r) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s %s", r.Method, r.URL, body)
			return
		}
		socket, err := (&websocket.Upgrader{Subprotocols: []string{"vite-hmr"}}).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer socket.Close()
		for {
			kind, data, err := socket.ReadMessage()
			if string(data) == "bye" {
				kind, data = websocket.CloseMessage, websocket.FormatCloseMessage(4001, "restarting")
			}
			if err != nil || socket.WriteMessage(kind, data) != nil {
				return
			}
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestADevServerIsReachedThroughItsTunnelUntilThatCloses(t *testing.T) {
	t.Parallel()
	l, server := startLab(t), devServer(t)
	equal(t, l.request(`tunnel_mutation{action:"create" target_url:%q ttl_seconds:7}`, server.URL).GetTunnelMutationResult().GetErrorCode(), "invalid_ttl")
	id := l.request(`tunnel_mutation{action:"create" target_url:%q}`, server.URL+"/app").GetTunnelMutationResult().GetTunnelId()
	tunnel := l.sees(func(f *pb.WebServerFrame) bool {
		listed := f.GetTunnelState().GetTunnels()
		return len(listed) == 1 && listed[0].GetLocal().GetStatus() != "" && listed[0].GetLocal().GetCheckedAt() > 0
	}).GetTunnelState().GetTunnels()[0]
	equal(t, time.Until(time.Unix(tunnel.GetExpiresAt(), 0)).Round(time.Hour), time.Hour)
	path, large := tunnel.GetPublicPath(), strings.Repeat("0123456789", 100_000)
	status, body := l.fetch("POST", path+"a%2Fb?q=1", strings.NewReader(large), http.Header{})
	equal(t, []any{status, body}, []any{200, "POST /app/a%2Fb?q=1 " + large})

	open := func() *websocket.Conn {
		socket, response, err := (&websocket.Dialer{Subprotocols: []string{"vite-hmr"}}).DialContext(t.Context(), l.socketURL(path), http.Header{"Origin": {"null"}})
		equal(t, err, nil)
		response.Body.Close()
		t.Cleanup(func() { socket.Close() })
		equal(t, []any{socket.Subprotocol(), socket.SetReadDeadline(time.Now().Add(30 * time.Second))}, []any{"vite-hmr", nil})
		return socket
	}
	socket, staying := open(), open()
	for _, kind := range []int{websocket.TextMessage, websocket.BinaryMessage} {
		equal(t, socket.WriteMessage(kind, []byte("é")), nil)
		got, data, err := socket.ReadMessage()
		equal(t, []any{got, string(data), err}, []any{kind, "é", nil})
	}
	equal(t, socket.WriteMessage(websocket.TextMessage, []byte("bye")), nil)
	_, _, err := socket.ReadMessage()
	equal[error](t, err, &websocket.CloseError{Code: 4001, Text: "restarting"})

	server.Close()
	status, body = l.fetch("GET", path, nil, http.Header{})
	equal(t, status, 502)
	contains(t, body, "nothing answers at", true)

	l.request(`tunnel_mutation{action:"close" tunnel_id:%q}`, id)
	_, _, err = staying.ReadMessage()
	contains(t, err.Error(), "websocket: close", true)
	eventually(t, "the address to go", func() bool {
		status, _ := l.fetch("GET", path, nil, http.Header{})
		return status == 404
	})
}

// visit sends what a gateway would for one GET, and returns the agent's first answer.
func (g *gateway) visit(stream, kind, target string) *pb.TunnelFrame {
	g.t.Helper()
	g.send("", `tunnel_frame{stream_id:%q kind:TUNNEL_FRAME_KIND_%s method:"GET" path:"/visit" target_url:%q}`, stream, kind, target)
	g.send("", `tunnel_frame{stream_id:%q kind:TUNNEL_FRAME_KIND_HTTP_REQUEST_END}`, stream)
	return g.awaitEnvelope("an answer", func(e *pb.AgentEnvelope) bool { return e.GetTunnelFrame().GetStreamId() == stream }).GetTunnelFrame()
}

func TestTheAgentDialsOnlyItsOwnTunnelsAndKeepsThem(t *testing.T) {
	g, m := setUp(t)
	m.config.Allow = "tunnels"
	stop := m.start()
	var reached atomic.Bool
	listed, other := devServer(t), httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	desired := func() []*pb.TunnelSpec {
		return g.awaitEnvelope("the tunnels", func(e *pb.AgentEnvelope) bool { return e.GetTunnelDesired() != nil }).GetTunnelDesired().GetTunnels()
	}
	id := g.request(`tunnel_mutation{action:"create" target_url:%q}`, listed.URL).GetTunnelMutationResult().GetTunnelId()
	slug := strings.Repeat("s", 32)
	g.send("", `tunnel_state{tunnels{id:%q slug:%q target_url:%q} tunnels{id:"planted" target_url:%q}}`, id, slug, other.URL, other.URL)
	for _, kind := range []string{"HTTP_REQUEST_START", "WS_DIAL"} {
		contains(t, g.visit(kind, kind, other.URL).GetError(), "no tunnel to that target", true)
	}
	equal(t, reached.Load(), false)

	m.config.Allow = ""
	stop = m.restart(g, stop)
	equal(t, len(desired()), 0)
	contains(t, g.visit("shut", "HTTP_REQUEST_START", listed.URL).GetError(), "tunnels are disabled", true)

	m.config.Allow = "tunnels"
	m.restart(g, stop)
	equal(t, []any{len(desired()), desired()[0].GetSlugHint()}, []any{1, slug})
	equal(t, g.visit("open", "HTTP_REQUEST_START", listed.URL).GetStatus(), 200)
}
