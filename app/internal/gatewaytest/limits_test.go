package gatewaytest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

// unknownField is a field that no release of the protocol has.
func unknownField(value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, 50_000, protowire.BytesType), value)
}

// takesUpTo checks the edge of a link's size limit, with frames that decode and mean nothing.
func (p *peer[In]) takesUpTo(limit int) {
	p.t.Helper()
	overhead := len(unknownField(make([]byte, limit-16))) - (limit - 16)
	p.WriteRaw(websocket.BinaryMessage, unknownField(make([]byte, limit-overhead)))
	p.Settle()
	p.WriteRaw(websocket.BinaryMessage, unknownField(make([]byte, limit-overhead+1)))
	p.AwaitClose(websocket.CloseMessageTooBig)
}

func TestOversizeMessageClosesWith1009(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.MaxAgentMessageBytes = 100_000 }))
	g.Viewer().takesUpTo(4 << 20)
	g.Agent("desk").takesUpTo(100_000)
	g.TerminalViewer("desk").takesUpTo(1 << 20)
	g.TerminalHost("desk").takesUpTo(16 << 20)
}

func TestUndecodableFrameClosesWith1007(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	for _, link := range []interface {
		WriteRaw(int, []byte)
		AwaitClose(int) string
	}{g.Viewer(), g.Agent("desk"), g.TerminalViewer("desk"), dial[*pb.WebServerFrame](g, browserPath)} {
		link.WriteRaw(websocket.BinaryMessage, []byte{0x12, 0x7f})
		link.AwaitClose(websocket.CloseInvalidFramePayloadData)
	}
}

func TestEachLinkHasItsOwnConnectionLimit(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.MaxBrowsers, c.MaxAgents, c.MaxTerminals = 1, 1, 2 }))
	g.TerminalHost("desk")
	for _, link := range []struct {
		name, path string
		last       interface{ Drop() }
	}{{"browser", browserPath, g.Viewer()}, {"agent", agentPath, g.Agent("desk")}, {"terminal", terminalPath, g.TerminalViewer("desk")}} {
		_, r := g.Upgrade(link.path, nil)
		equal(t, "body", r.Is(http.StatusServiceUnavailable).Body, "too many "+link.name+" connections\n")
		link.last.Drop()
		eventually(t, "a free slot", func() bool {
			_, r := g.Upgrade(link.path, nil)
			return r.Status == http.StatusSwitchingProtocols
		})
	}
}

func TestFloodingViewerIsClosedAlone(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	v, bystander := g.Viewer(), g.Viewer()
	pong := parse[*pb.WebClientFrame](t, `pong{}`)
	for range 199 {
		v.Write(pong)
	}
	v.None(`local_error{}`)
	for range 2000 {
		v.Write(pong)
	}
	v.AwaitClose(websocket.ClosePolicyViolation)
	equal(t, "warned three times", len(v.Arrived(`local_error{message:"too many requests"}`)) >= 3, true)
	bystander.Drain()
}

func TestMalformedRequestFailsAndTheLinkLives(t *testing.T) {
	t.Parallel()
	v := startGateway(t).Viewer()
	v.Refused("already authenticated", "", `hello{}`)
	v.Refused("frame payload is required", "desk", ``)
	for _, arm := range []string{"status_get", "agent_request", "chat_prepare", "chat_command", "chat_subscribe", "chat_unsubscribe", "workspace_subscribe"} {
		v.Refused("agent_id is required", " ", `%s{}`, arm)
	}
	v.Write(parse[*pb.WebClientFrame](t, `request_id:%q agent_list{}`, strings.Repeat("x", 513)))
	v.Await(`request_id:"" local_error{message:"request id must not exceed 512 bytes"}`)
	v.Write(parse[*pb.WebClientFrame](t, `agent_id:"desk" agent_request{fs_roots{}}`))
	v.Await(`request_id:"" local_error{message:"request id is required"}`)
}

func TestSlowRequestsNeverBlockAPromptOrAStop(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	for range 16 {
		v.Send("desk", `agent_request{fs_roots{}}`)
	}
	v.Refused("too many concurrent requests", "desk", `agent_request{fs_roots{}}`)

	like(t, v.Ask("", `agent_list{}`), `agent_list{}`)
	v.Subscribe("desk", "c", 0, "")
	run := v.Submit("desk", "c", "k")

	desk.Serve(nil)
	for range 17 {
		v.Send("desk", `chat_prepare{}`)
	}
	v.Await(`local_error{message:"too many concurrent requests"}`)
	like(t, v.Ask("desk", cancelCommand, "c"), `chat_cancelled{ok:true run_id:%q}`, run)

	desk.Answer(desk.Expect(`fs_roots{}`), `fs_roots_resp{}`)
	v.Await(`agent_response{}`)
	v.Send("desk", `agent_request{provider_list{}}`)
	desk.Expect(`provider_list{}`)
}

func TestPendingRequestIDCannotBeUsedAgain(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	request := parse[*pb.WebClientFrame](t, `request_id:"same" agent_id:"desk" agent_request{fs_roots{}}`)
	v.Write(request)
	v.Write(request)
	like(t, v.Reply("same"), `local_error{message:"request id is already in use"}`)
	desk.Answer(desk.Expect(`fs_roots{}`), `fs_roots_resp{}`)
	like(t, v.Reply("same"), `agent_response{fs_roots_resp{}}`)

	v.Write(request)
	desk.Expect(`fs_roots{}`)
}
