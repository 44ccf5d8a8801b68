// Package terminallink serves /ws/v2/terminal, the byte stream of terminals, for both roles.
package terminallink

import (
	"context"
	"net/http"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/terminals"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	maxViewerMessageBytes = 1 << 20
	maxAgentMessageBytes  = 16 << 20
	maxControlBytes       = 64 << 10
	maxBacklogBytes       = 8 << 20 // a thousand of an agent's largest reads
)

// UseCases is what the link calls.
type UseCases struct {
	Directory interface {
		AdmitViewer(ctx context.Context, secret string, end func()) (grant credentials.Grant, release func(), err error)
		AdmitAgent(ctx context.Context, agent agents.ID, token string, link ports.Outbox) (release func(), err error)
	}
	Terminals interface {
		JoinHost(agent agents.ID, host ports.Outbox) (receive func(ports.TerminalFrame), leave func())
		JoinViewer(agent agents.ID, viewer ports.Outbox) (receive func(ports.TerminalFrame), leave func())
	}
}

type link struct {
	UseCases
	usage *ports.Usage
}

// Handler serves the link.
func Handler(listener *ws.Listener, uses UseCases) http.Handler {
	l := link{uses, listener.Usage}
	return listener.Handler(socket.Endpoint{Name: "terminal", MaxConnections: listener.Config.MaxTerminals, ReadBufferBytes: 64 << 10, Serve: l.serve})
}

var terms = socket.Terms{HelloField: wire.Number(&pb.TerminalClientFrame{}, "hello"), MaxMessageBytes: maxViewerMessageBytes}

func (l link) serve(c *socket.Conn) {
	hello, ok := c.ReadHello(terms)
	if !ok {
		return
	}
	out, join, admit := &outbox{c}, l.Terminals.JoinViewer, l.admitViewer
	welcome := socket.Welcome{Limits: socket.Limits{Control: maxControlBytes, Data: maxBacklogBytes}, Heartbeat: c.BrowserHeartbeat(nil)}
	if hello.Role == pb.ClientRole_CLIENT_ROLE_AGENT {
		welcome.MaxMessageBytes, join, admit = maxAgentMessageBytes, l.Terminals.JoinHost, l.admitAgent
	}
	agent, release, ok := admit(out, hello)
	if !ok {
		return
	}
	defer release()
	var receive func(ports.TerminalFrame)
	var leave func()
	if !c.Accept(welcome, func() { receive, leave = join(agent, out) }) {
		return
	}
	defer leave()
	l.usage.TerminalConnects.Add(1)
	l.usage.TerminalsActive.Add(1)
	defer l.usage.TerminalsActive.Add(-1)
	c.Read(func(message []byte) error {
		frame, ok, err := decode(message)
		if ok {
			receive(frame)
		}
		return err
	})
}

func (l link) admitViewer(out *outbox, hello *pb.ClientHello) (agent agents.ID, release func(), ok bool) {
	grant, release, err := l.Directory.AdmitViewer(context.Background(), hello.Token, func() { out.Close(ports.CloseRevoked) })
	if err != nil {
		out.Reject(err)
		return "", nil, false
	}
	if agent, err = agents.ParseID(hello.AgentId); err == nil {
		err = grant.Check(credentials.Terminal, agent)
	}
	if err != nil {
		release()
		out.Refuse(err)
	}
	return agent, release, err == nil
}

func (l link) admitAgent(out *outbox, hello *pb.ClientHello) (agent agents.ID, release func(), ok bool) {
	agent, err := agents.ParseID(hello.AgentId)
	if err != nil {
		out.Refuse(err)
	} else if release, err = l.Directory.AdmitAgent(context.Background(), agent, hello.Token, out); err != nil {
		out.Reject(err)
	}
	return agent, release, err == nil
}

var dataField = wire.Number(&pb.TerminalStreamFrame{}, "data")

// decode checks all of a frame but its data, which it copies once and never looks at.
func decode(message []byte) (frame ports.TerminalFrame, ok bool, err error) {
	encoded, err := wire.Last(message, wire.Carried)
	if err != nil || encoded == nil {
		return frame, false, err
	}
	rest := make([]byte, 0, 256)
	err = wire.Scan(encoded, func(f wire.Field) {
		if f.Number != dataField {
			rest = append(rest, f.Whole...)
		}
	})
	if err != nil {
		return frame, false, err
	}
	header := new(pb.TerminalStreamFrame)
	if err := proto.Unmarshal(rest, header); err != nil {
		return frame, false, err
	}
	return ports.TerminalFrame{Encoded: append([]byte(nil), encoded...), Header: terminals.Header{
		Kind: strings.TrimSpace(header.Kind), StreamID: strings.TrimSpace(header.StreamId),
		SessionID: strings.TrimSpace(header.SessionId), Project: strings.TrimSpace(header.ProjectPathKey),
	}}, true, nil
}

// outbox is the ports.Outbox of either role.
type outbox struct{ *socket.Conn }

func (o *outbox) Send(m *ports.Message) error {
	frame := m.Body.(ports.TerminalFrame)
	body := frame.Encoded
	if body == nil {
		own := &pb.TerminalStreamFrame{Kind: frame.Kind, StreamId: frame.StreamID, SessionId: frame.SessionID, ProjectPathKey: frame.Project}
		if frame.Error != nil {
			own.Error = frame.Error.Error()
		}
		body = wire.Marshal(own)
	}
	head := wire.AppendHeader(make([]byte, 0, 2*wire.MaxHeaderBytes), wire.Size(wire.Carried, len(body)))
	return o.Queue(socket.Frame{Class: socket.Data, Head: wire.AppendPrefix(head, wire.Carried, len(body)), Body: body, Message: m})
}
