package gatewaytest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/proto/pb"
)

const (
	siteSlug = "the-slug-of-the-tests-0123456789"
	sitePath = "/t/" + siteSlug + "/"
)

// site is a gateway with one tunnel, whose agent is scripted.
type site struct {
	*gateway
	owner *agent
}

func startSite(t *testing.T, options ...option) site {
	t.Helper()
	return publishSite(startGateway(t, options...))
}

func publishSite(g *gateway) site {
	g.t.Helper()
	s := site{g, g.Agent("owner")}
	s.PointAt("http://localhost:3000")
	// Whatever the test has done, the address has stayed a secret.
	g.t.Cleanup(func() { lacks(g.t, g.Log(), siteSlug) })
	return s
}

func (s site) PointAt(target string) {
	s.t.Helper()
	s.owner.Send(`tunnel_desired{tunnels{id:"site" slug_hint:%q target_url:%q}}`, siteSlug, target)
}

// carried is the agent's end of one stream.
type carried struct {
	agent *agent
	*pb.TunnelFrame
}

func (a *agent) AwaitStream(kind string) carried {
	a.t.Helper()
	return carried{a, a.Expect(`tunnel_frame{kind:TUNNEL_FRAME_KIND_%s}`, kind).GetTunnelFrame()}
}

// Visit begins a GET, and returns once the agent has all of it.
func (s site) Visit(path string, headers ...string) (carried, <-chan response) {
	s.t.Helper()
	return s.Carry(s.Request(http.MethodGet, path, nil, headers...))
}

func (s site) Carry(r *http.Request) (carried, <-chan response) {
	s.t.Helper()
	answer := s.Begin(r)
	c := s.owner.AwaitStream("HTTP_REQUEST_START")
	c.Expect("HTTP_REQUEST_END", "")
	return c, answer
}

// Fetch is a whole GET, which the agent answers with 200 and these "Name: value" headers.
func (s site) Fetch(path, body string, headers ...string) response {
	s.t.Helper()
	c, answer := s.Visit(path)
	c.Respond(http.StatusOK, body, headers...)
	return <-answer
}

// Stream begins a GET, and returns once the response has started.
func (s site) Stream(headers ...string) (carried, io.Reader) {
	s.t.Helper()
	started := make(chan *http.Response, 1)
	request := s.Request(http.MethodGet, sitePath, nil)
	go func() {
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: s.ClientTLS}, Timeout: 2 * patience}
		r, _ := client.Do(request) //nolint:bodyclose // closed below
		started <- r
	}()
	c := s.owner.AwaitStream("HTTP_REQUEST_START")
	c.Start(http.StatusOK, headers...)
	r := <-started
	if r == nil {
		s.t.Fatal("the response did not start")
	}
	s.t.Cleanup(func() { _ = r.Body.Close() })
	return c, r.Body
}

// Header joins the values that the app would get.
func (c carried) Header(name string) string {
	var values []string
	for _, h := range c.Headers {
		if strings.EqualFold(h.Name, name) {
			values = append(values, h.Value)
		}
	}
	return strings.Join(values, " | ")
}

func (c carried) Expect(kind, fields string) *pb.TunnelFrame {
	c.agent.t.Helper()
	return c.agent.Expect(`tunnel_frame{stream_id:%q kind:TUNNEL_FRAME_KIND_%s %s}`, c.StreamId, kind, fields).GetTunnelFrame()
}

func (c carried) Send(kind, fields string) {
	c.agent.t.Helper()
	c.agent.Send(`tunnel_frame{stream_id:%q kind:TUNNEL_FRAME_KIND_%s %s}`, c.StreamId, kind, fields)
}

func (c carried) SendBytes(kind pb.TunnelFrameKind, body string) {
	frame := &pb.TunnelFrame{StreamId: c.StreamId, Kind: kind, Body: []byte(body)}
	c.agent.SendEnvelope(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_TunnelFrame{TunnelFrame: frame}})
}

func (c carried) Start(status int, headers ...string) {
	c.agent.t.Helper()
	fields := fmt.Sprint("status:", status)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		fields += fmt.Sprintf(" headers{name:%q value:%q}", name, value)
	}
	c.Send("HTTP_RESPONSE_START", fields)
}

func (c carried) Write(body string) {
	c.SendBytes(pb.TunnelFrameKind_TUNNEL_FRAME_KIND_HTTP_RESPONSE_BODY, body)
}

func (c carried) Respond(status int, body string, headers ...string) {
	c.agent.t.Helper()
	c.Start(status, headers...)
	c.Write(body)
	c.Send("HTTP_RESPONSE_END", "")
}

type dialled struct {
	conn *websocket.Conn
	response
}

// BeginSocket dials in the background, for the agent to answer.
func (s site) BeginSocket(url string, header http.Header) <-chan dialled {
	done := make(chan dialled, 1)
	go func() {
		conn, r, err := (&websocket.Dialer{HandshakeTimeout: patience, TLSClientConfig: s.ClientTLS}).Dial(url, header)
		if r == nil {
			done <- dialled{response: response{t: s.t, Body: err.Error()}}
			return
		}
		defer r.Body.Close()
		body, _ := io.ReadAll(r.Body)
		done <- dialled{conn, response{s.t, r.StatusCode, r.Header, string(body)}}
	}()
	return done
}

func (d dialled) Opened() *websocket.Conn {
	d.t.Helper()
	d.Is(http.StatusSwitchingProtocols)
	d.t.Cleanup(func() { _ = d.conn.Close() })
	must(d.t, d.conn.SetReadDeadline(time.Now().Add(patience)))
	return d.conn
}

// Socket opens a WebSocket through the tunnel.
func (s site) Socket() (carried, *websocket.Conn) {
	s.t.Helper()
	dialling := s.BeginSocket(s.URL("ws", sitePath+"live"), nil)
	c := s.owner.AwaitStream("WS_DIAL")
	c.Send("WS_DIAL_OK", "")
	return c, (<-dialling).Opened()
}

// Says expects one of the gateway's own answers in plain text.
func (r response) Says(status int, text string) {
	r.t.Helper()
	equal(r.t, "the text", strings.TrimSpace(r.Is(status).Body), text)
}
