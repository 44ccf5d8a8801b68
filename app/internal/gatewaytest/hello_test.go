package gatewaytest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	asAgent   = pb.ClientRole_CLIENT_ROLE_AGENT
	asBrowser = pb.ClientRole_CLIENT_ROLE_BROWSER
)

// refused expects the one answer that a bad hello gets, on any link.
func (p *peer[In]) refused(message string) {
	p.t.Helper()
	p.First(`hello{ok:false message:%q session_id:""}`, message)
	equal(p.t, "close reason", p.AwaitClose(4401), "unauthorized")
}

func TestHelloAnnouncesEachLinksTerms(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.BrowserHeartbeat = app.DefaultGatewayConfig().BrowserHeartbeat }))
	const terms = `hello{ok:true heartbeat_period_seconds:15 max_message_bytes:%d}`

	v := g.DialViewer(`protocol_version:2 token:" %s "`, gatewayToken)
	equal(t, "subprotocol", v.Conn.Subprotocol(), "liveagent.v2.pb")
	hello := like(t, v.Await(""), `request_id:"hello" `+terms, 4<<20).GetHello()
	capabilities := strings.Join(hello.Capabilities, " ")
	contains(t, capabilities, "CHAT_INGRESS_V1")
	lacks(t, capabilities, "STT_STREAM_V1")
	equal(t, "has a server time", hello.ServerTime > 0, true)
	equal(t, "a browser's session id", hello.SessionId, "")

	hello = like(t, g.DialAgent("desk", gatewayToken, "").Await(""), terms, 64<<20).GetHello()
	equal(t, "length of an agent's session id", len(hello.SessionId), 36)
	like(t, g.DialTerminal(asBrowser, "unseen", gatewayToken).Await(""), terms, 1<<20)
	like(t, g.DialTerminal(asAgent, "desk", gatewayToken).Await(""), terms, 16<<20)
}

func TestBadHelloIsRefusedWith4401(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.DialViewer(`protocol_version:1 role:CLIENT_ROLE_AGENT`).refused("unsupported protocol version")
	g.DialViewer(`protocol_version:2 role:CLIENT_ROLE_AGENT token:%q`, gatewayToken).refused("unexpected client role")
	g.DialViewer(`protocol_version:2 token:"wrong"`).refused("unauthorized")
	g.DialViewer(`protocol_version:2`).refused("unauthorized")
	g.DialAgent(" ", "wrong", "").refused("agent_id is required")
	g.DialAgent("desk", "wrong", "").refused("unauthorized")
	g.DialAgent("desk", "", "").refused("unauthorized")
	g.DialAgent(strings.Repeat("x", 257), gatewayToken, "").refused("agent_id must not exceed 256 bytes")
	g.DialTerminal(asBrowser, "", "wrong").refused("unauthorized")
	g.DialTerminal(asBrowser, "", gatewayToken).refused("agent_id is required")
	g.DialTerminal(asAgent, "desk", "wrong").refused("unauthorized")

	early := dial[*pb.WebServerFrame](g, browserPath)
	early.Write(parse[*pb.WebClientFrame](t, `agent_list{}`))
	early.refused("hello frame is required")

	g.API(http.MethodGet, "/api/agents", "").Has(`{"agents":[]}`)
}

func TestTextMessagesAreSkipped(t *testing.T) {
	t.Parallel()
	v := &viewer{peer: dial[*pb.WebServerFrame](startGateway(t), browserPath)}
	v.WriteRaw(websocket.TextMessage, []byte("before"))
	like(t, v.Ask("", `hello{protocol_version:2 token:%q}`, gatewayToken), `hello{ok:true}`)
	v.WriteRaw(websocket.TextMessage, []byte("after"))
	v.None(`local_error{}`)
}

func TestStrangersHoldNoSlotAndMaySendLittle(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.MaxAgents = 1 }))
	large, late := dial[*pb.AgentServerFrame](g, agentPath), dial[*pb.AgentServerFrame](g, agentPath)
	g.Agent("desk")

	large.WriteRaw(websocket.BinaryMessage, make([]byte, 16<<10+1))
	large.AwaitClose(websocket.CloseMessageTooBig)

	// A passing fault must not look like a refusal, after which a client stops dialling.
	late.Write(parse[*pb.AgentClientFrame](t, `hello{protocol_version:2 agent_id:"late" token:%q}`, gatewayToken))
	equal(t, "close reason", late.AwaitClose(websocket.CloseTryAgainLater), "too many agent connections")
	late.none(`hello{}`)
}

func TestSocketWithoutAHelloIsClosed(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	signedIn := g.Viewer()
	browser, desk, shell := dial[*pb.WebServerFrame](g, browserPath), dial[*pb.AgentServerFrame](g, agentPath), dial[*pb.TerminalServerFrame](g, terminalPath)
	for _, awaitClose := range []func(int) string{browser.AwaitClose, desk.AwaitClose, shell.AwaitClose} {
		equal(t, "close reason", awaitClose(websocket.ClosePolicyViolation), "no hello in time")
	}
	signedIn.Drain()
}

func TestFailedSignInsAreThrottledButAValidTokenIsNot(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	const leastBurst, mostTries = 30, 300

	refusals := 0
	for ; refusals < mostTries; refusals++ {
		v := g.DialViewer(`protocol_version:2 token:"guess-%d"`, refusals)
		v.AwaitEnd()
		if len(v.Arrived(`hello{ok:false}`)) == 0 {
			v.AwaitClose(websocket.CloseTryAgainLater)
			break
		}
	}
	if refusals < leastBurst || refusals == mostTries {
		t.Fatalf("got %d refused hellos, want a throttle after %d or more", refusals, leastBurst)
	}
	g.Viewer()
	g.Agent("desk")

	var r response
	for refusals = 0; refusals < mostTries; refusals++ {
		if r = g.Get("/api/status", "Authorization", fmt.Sprint("Bearer guess-", refusals)); r.Status != http.StatusUnauthorized {
			break
		}
	}
	equal(t, "Retry-After", r.Fails(http.StatusTooManyRequests, "too many failed sign-ins").Header.Get("Retry-After"), "1")
	equal(t, "a burst was allowed", refusals >= leastBurst, true)
	g.API(http.MethodGet, "/api/status", "").Is(http.StatusOK)
	// Behind a trusted proxy, each client has its own allowance.
	g.Get("/api/status", "X-Forwarded-For", "192.0.2.7").Is(http.StatusUnauthorized)
	lacks(t, g.Log(), "guess-")
	lacks(t, g.Log(), gatewayToken)
}

func TestOriginMustBeTheGatewaysOwnAndARefusalLogsTheFix(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	for _, c := range []struct{ path, origin, host, proto, fix string }{
		{browserPath, "http://localhost:5173", "", "", ""},
		{browserPath, "http://GW.example:80", "gw.example", "", ""},
		{browserPath, "https://gw.example", "gw.example", "https", ""},
		{browserPath, "https://gw.example", "gw.example", "", "X-Forwarded-Proto"},
		{agentPath, "http://gw.example:8080", "gw.example", "", "keep the port"},
		{terminalPath, "http://other.example", "", "", "pass the Host header on"},
		{browserPath, "null", "", "", "sandboxed page"},
	} {
		header := http.Header{"Origin": {c.origin}, "X-Forwarded-Proto": {c.proto}}
		if c.host != "" {
			header.Set("Host", c.host)
		}
		before := len(g.Log())
		if _, r := g.Upgrade(c.path, header); c.fix == "" {
			r.Is(http.StatusSwitchingProtocols)
		} else {
			r.Is(http.StatusForbidden)
			contains(t, g.Log()[before:], c.origin)
			contains(t, g.Log()[before:], c.fix)
		}
	}
}
