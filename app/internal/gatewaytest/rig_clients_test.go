package gatewaytest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/patchbay/patchbay/proto/pb"
)

const (
	browserPath  = "/ws/v2"
	agentPath    = "/ws/v2/agent"
	terminalPath = "/ws/v2/terminal"

	reliable = `capabilities:"CHAT_INGRESS_V1"`
)

// viewer is a scripted browser.
type viewer struct {
	*peer[*pb.WebServerFrame]
	requests int
}

// DialViewer sends a hello with these fields, and leaves the answer in the inbox.
func (g *gateway) DialViewer(hello string, args ...any) *viewer {
	g.t.Helper()
	v := &viewer{peer: dial[*pb.WebServerFrame](g, browserPath)}
	v.Write(parse[*pb.WebClientFrame](g.t, `request_id:"hello" hello{%s}`, fmt.Sprintf(hello, args...)))
	return v
}

// Viewer signs a browser in.
func (g *gateway) Viewer() *viewer {
	g.t.Helper()
	v := g.DialViewer(`protocol_version:2 role:CLIENT_ROLE_BROWSER token:%q`, gatewayToken)
	like(g.t, v.Await(""), `request_id:"hello" hello{ok:true}`)
	return v
}

// Send sends one arm of a WebClientFrame, and returns its request id.
func (v *viewer) Send(agent, format string, args ...any) string {
	v.t.Helper()
	return v.SendFrame(agent, parse[*pb.WebClientFrame](v.t, format, args...))
}

func (v *viewer) SendFrame(agent string, frame *pb.WebClientFrame) string {
	v.requests++
	frame.RequestId, frame.AgentId = fmt.Sprint("r", v.requests), agent
	v.Write(frame)
	return frame.RequestId
}

func (v *viewer) Reply(id string) *pb.WebServerFrame {
	v.t.Helper()
	return v.Await(`request_id:%q`, id)
}

func (v *viewer) Ask(agent, format string, args ...any) *pb.WebServerFrame {
	v.t.Helper()
	return v.Reply(v.Send(agent, format, args...))
}

// Refused expects a request to get this local_error.
func (v *viewer) Refused(message, agent, format string, args ...any) {
	v.t.Helper()
	like(v.t, v.Ask(agent, format, args...), `agent_id:"" local_error{code:0 message:%q}`, message)
}

// Drain returns once all that the gateway has queued for the viewer has arrived.
func (v *viewer) Drain() {
	v.t.Helper()
	like(v.t, v.Ask("nobody", `status_get{}`), `status{}`)
}

// None fails if a matching frame has been queued. Settle its would-be sender first.
func (v *viewer) None(pattern string) {
	v.t.Helper()
	v.Drain()
	v.none(pattern)
}

// agent is a scripted desktop. By itself it answers only the ping before a prompt.
type agent struct {
	*peer[*pb.AgentServerFrame]
	ID, SessionID string
}

// DialAgent sends a hello with more fields, and leaves the answer in the inbox.
func (g *gateway) DialAgent(id, token, more string) *agent {
	g.t.Helper()
	a := &agent{peer: dial[*pb.AgentServerFrame](cmp.Or(g.forAgents, g), agentPath), ID: id}
	a.Serve(a.answerWake)
	a.Write(parse[*pb.AgentClientFrame](g.t, `hello{protocol_version:2 role:CLIENT_ROLE_AGENT agent_id:%q token:%q %s}`, id, token, more))
	return a
}

// Agent connects an agent that has the gateway token and reliable ingress.
func (g *gateway) Agent(id string) *agent {
	g.t.Helper()
	return g.DialAgent(id, gatewayToken, reliable).Admitted()
}

func (a *agent) Admitted() *agent {
	a.t.Helper()
	a.SessionID = like(a.t, a.Await(""), `hello{ok:true}`).GetHello().SessionId
	if a.cluster != nil {
		a.Settle()
	}
	return a
}

func (a *agent) answerWake(e *pb.GatewayEnvelope) *pb.AgentEnvelope {
	if !strings.HasPrefix(e.RequestId, "chat-runtime-wake-") {
		return nil
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_Pong{Pong: &pb.PongResponse{}}}
}

// Serve answers envelopes on the reader's goroutine. One that gets nil goes to the inbox.
func (a *agent) Serve(answer func(*pb.GatewayEnvelope) *pb.AgentEnvelope) {
	a.change(func() {
		a.react = func(frame *pb.AgentServerFrame) bool {
			if frame.GetEnvelope() == nil || answer == nil {
				return false
			}
			reply := answer(frame.GetEnvelope())
			if reply != nil {
				reply.RequestId = frame.GetEnvelope().RequestId
				a.SendEnvelope(reply)
			}
			return reply != nil
		}
	})
}

func (a *agent) SendEnvelope(e *pb.AgentEnvelope) {
	a.Write(&pb.AgentClientFrame{Payload: &pb.AgentClientFrame_Envelope{Envelope: e}})
}

// Send sends an AgentEnvelope, and returns once the gateway has read it.
func (a *agent) Send(format string, args ...any) {
	a.t.Helper()
	a.SendEnvelope(parse[*pb.AgentEnvelope](a.t, format, args...))
	a.Settle()
}

// Expect takes the first GatewayEnvelope that matches.
func (a *agent) Expect(format string, args ...any) *pb.GatewayEnvelope {
	a.t.Helper()
	return a.Await(`envelope{%s}`, fmt.Sprintf(format, args...)).GetEnvelope()
}

func (a *agent) Answer(request *pb.GatewayEnvelope, format string, args ...any) {
	a.t.Helper()
	a.Send(`request_id:%q %s`, request.RequestId, fmt.Sprintf(format, args...))
}

// None fails if a matching envelope has been queued. It sends one of v's requests after them.
func (a *agent) None(v *viewer, pattern string) {
	a.t.Helper()
	id := v.Send(a.ID, `agent_request{skill_files_list{}}`)
	a.Answer(a.Expect(`skill_files_list{}`), `skill_files_list_resp{}`)
	v.Reply(id)
	a.none(`envelope{` + pattern + `}`)
}

// Open opens the gates that it names (Terminal, SshTerminal, Git, Tunnels) and shuts the rest.
func (a *agent) Open(gates ...string) {
	a.t.Helper()
	var members []string
	for _, gate := range gates {
		members = append(members, `"enableWeb`+gate+`":true`)
	}
	a.Send(`settings_sync{settings_json:%q}`, `{"remote":{`+strings.Join(members, ",")+`}}`)
}

// terminal is a scripted terminal link of either role.
type terminal struct{ *peer[*pb.TerminalServerFrame] }

// DialTerminal sends a hello, and leaves the answer in the inbox.
func (g *gateway) DialTerminal(role pb.ClientRole, agent, token string) *terminal {
	g.t.Helper()
	if role == pb.ClientRole_CLIENT_ROLE_AGENT {
		g = cmp.Or(g.forTerminals, g)
	}
	l := &terminal{dial[*pb.TerminalServerFrame](g, terminalPath)}
	l.Write(parse[*pb.TerminalClientFrame](g.t, `hello{protocol_version:2 role:%v agent_id:%q token:%q}`, role, agent, token))
	return l
}

func (g *gateway) TerminalHost(agent string) *terminal {
	g.t.Helper()
	return g.DialTerminal(pb.ClientRole_CLIENT_ROLE_AGENT, agent, gatewayToken).Admitted()
}

func (g *gateway) TerminalViewer(agent string) *terminal {
	g.t.Helper()
	return g.DialTerminal(pb.ClientRole_CLIENT_ROLE_BROWSER, agent, gatewayToken).Admitted()
}

func (l *terminal) Admitted() *terminal {
	l.t.Helper()
	like(l.t, l.Await(""), `hello{ok:true}`)
	return l
}

func (l *terminal) SendFrame(f *pb.TerminalStreamFrame) {
	l.Write(&pb.TerminalClientFrame{Payload: &pb.TerminalClientFrame_Frame{Frame: f}})
}

func (l *terminal) Send(format string, args ...any) {
	l.t.Helper()
	l.SendFrame(parse[*pb.TerminalStreamFrame](l.t, format, args...))
}

// Next takes the next TerminalStreamFrame, which must match.
func (l *terminal) Next(format string, args ...any) *pb.TerminalStreamFrame {
	l.t.Helper()
	return like(l.t, l.Await("").GetFrame(), format, args...)
}
