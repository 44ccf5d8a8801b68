package gatewaytest

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

// In these tests the living links are the older ones, so they have outlasted the limit when the silent ones end.

func TestSilentBrowserAndTerminalLinksEndWith4408(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.BrowserHeartbeat, c.BrowserGrace = 100*time.Millisecond, 4*time.Second }))
	living, livingHost := g.Viewer(), g.TerminalHost("desk")
	began := time.Now()
	silent, silentHost := g.Viewer(), g.TerminalHost("other")
	silent.Mute()
	silentHost.Mute()

	silent.AwaitClose(4408)
	equal(t, "the grace was given", time.Since(began) >= g.Config.BrowserGrace, true)
	silentHost.AwaitClose(4408)
	living.Drain()
	livingHost.Settle()
	// A page cannot see WebSocket pings.
	equal(t, "ping has a time", living.Await(`request_id:"" ping{}`).GetPing().Timestamp > 0, true)
}

// readSlowly takes 640 KiB a second, as a phone on a bad network might.
func readSlowly(t *testing.T, message io.Reader) []byte {
	t.Helper()
	var whole bytes.Buffer
	for ; ; <-time.After(25 * time.Millisecond) {
		_, err := io.CopyN(&whole, message, 16<<10)
		if errors.Is(err, io.EOF) {
			return whole.Bytes()
		}
		must(t, err)
	}
}

func TestViewerThatKeepsReadingOneLongMessageIsNotSilent(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withSmallSockets(), withConfig(func(c *app.GatewayConfig) {
		c.BrowserHeartbeat, c.BrowserGrace, c.WriteTimeout = 100*time.Millisecond, 3*time.Second, time.Second
	}))
	desk := g.Agent("desk")
	conn, _ := g.Upgrade(browserPath, nil)
	must(t, conn.NetConn().(*net.TCPConn).SetReadBuffer(socketBytes))
	must(t, conn.SetReadDeadline(time.Now().Add(patience)))
	hello, err := proto.Marshal(parse[*pb.WebClientFrame](t, `hello{protocol_version:2 token:%q}`, gatewayToken))
	must(t, err)
	must(t, conn.WriteMessage(websocket.BinaryMessage, hello))
	g.AwaitMetric(`patchbay_connections{link="browser"} 1`)

	// Reading this takes 8 s. The pings wait behind it, so the viewer sends nothing all that time.
	desk.SendEnvelope(historyOf(5 << 20))
	for frame := new(pb.WebServerFrame); frame.GetHistoryEvent() == nil; {
		_, message, err := conn.NextReader()
		must(t, err)
		must(t, proto.Unmarshal(readSlowly(t, message), frame))
	}
	contains(t, g.API(http.MethodGet, "/metrics", "").Body, `patchbay_connections{link="browser"} 1`)
}

func TestSilentAgentGoesOffline(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.AgentHeartbeat = 2 * time.Second }))
	v, living, silent := g.Viewer(), g.Agent("living"), g.Agent("silent")
	silent.Mute()
	pending := v.Send("silent", `agent_request{fs_roots{}}`)

	silent.AwaitClose(4408)
	like(t, v.Reply(pending), `local_error{message:"agent offline"}`)
	v.Await(`agent_id:"silent" status{online:false}`)
	like(t, v.Ask("living", `status_get{}`), `status{online:true}`)
	for range 2 {
		contains(t, living.Expect(`ping{}`).RequestId, "ping-")
	}
}

func TestStoppingClosesEveryLinkWith1012(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v, shell := g.Agent("desk"), g.Viewer(), g.TerminalViewer("desk")
	v.Send("desk", `agent_request{fs_roots{}}`)
	desk.Expect(`fs_roots{}`)
	g.Stop()
	desk.AwaitClose(websocket.CloseServiceRestart)
	v.AwaitClose(websocket.CloseServiceRestart)
	shell.AwaitClose(websocket.CloseServiceRestart)
}
