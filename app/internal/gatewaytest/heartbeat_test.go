package gatewaytest

import (
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/app"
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
