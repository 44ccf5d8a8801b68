// Package agentlink serves /ws/v2/agent, the main link of agents.
package agentlink

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/domain/terminals"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	maxControlBytes = 32 << 20 // prompts go here too
	maxDataBytes    = 64 << 20 // one viewer's requests at their largest
	maxTunnelBytes  = 48 << 20
)

// UseCases is what the link calls.
type UseCases struct {
	Directory interface {
		AdmitAgent(ctx context.Context, agent agents.ID, token string, link ports.Outbox) (release func(), err error)
	}
	Presence interface {
		Connect(link *ports.AgentLink) (disconnect func())
		Report(from *ports.AgentLink, runtime agents.Runtime)
		Answer(from *ports.AgentLink, id string, reply ports.Reply)
	}
	Chat interface {
		Batch(agent agents.ID, batch runs.Batch)
		Resume(agent agents.ID, resume runs.Resume)
		Fragment(agent agents.ID, fragment runs.Fragment, decode func([]byte) (runs.Record, error))
		Signal(agent agents.ID, runID, conversation string, in runs.Input)
		Report(agent agents.ID, report runs.Report)
		Deleted(agent agents.ID, conversation string)
	}
	Mirror interface {
		Settings(agent agents.ID, settingsJSON string)
		History(agent agents.ID, kind string, payload []byte)
		Terminal(agent agents.ID, event terminals.Event, payload []byte)
		Transfer(agent agents.ID, payload []byte)
		Queue(agent agents.ID, conversation string, revision uint64, payload []byte)
		Processes(agent agents.ID, revision uint64, payload []byte)
	}
	Sessions interface {
		Changed(agent agents.ID, change sessions.Change)
	}
	Tunnels interface {
		Desire(agent agents.ID, specs []tunnels.Spec)
		Probed(agent agents.ID, local map[string]*tunnels.Health)
		Frame(agent agents.ID, frame tunnels.Frame)
	}
	Workspace interface {
		Activity(agent agents.ID, workdir string, payload []byte)
	}
}

// session is one accepted link.
type session struct {
	*UseCases
	agent    agents.ID
	reliable bool
	link     *ports.AgentLink
	chatted  atomic.Int64 // Unix milliseconds
}

// Handler serves the link.
func Handler(listener *ws.Listener, uses UseCases) http.Handler {
	terms := socket.Terms{
		HelloField:      wire.Number(&pb.AgentClientFrame{}, "hello"),
		Role:            pb.ClientRole_CLIENT_ROLE_AGENT,
		MaxMessageBytes: listener.Config.MaxAgentMessageBytes,
	}
	return listener.Handler(socket.Endpoint{
		Name:            "agent",
		MaxConnections:  listener.Config.MaxAgents,
		ReadBufferBytes: 32 << 10,
		Serve: func(c *socket.Conn) {
			if hello, ok := c.ReadHello(terms); ok {
				serve(c, hello, listener, &uses)
			}
		},
	})
}

func serve(c *socket.Conn, hello *pb.ClientHello, listener *ws.Listener, uses *UseCases) {
	agent, err := agents.ParseID(hello.AgentId)
	if err != nil {
		c.Refuse(err)
		return
	}
	out := &outbox{c}
	release, err := uses.Directory.AdmitAgent(context.Background(), agent, hello.Token, out)
	if err != nil {
		c.Reject(err)
		return
	}
	defer release()

	s := newSession(uses, agent, hello, out)
	period := listener.Config.AgentHeartbeat
	welcome := socket.Welcome{
		SessionID: s.link.Presence.SessionID,
		Limits:    socket.Limits{Control: maxControlBytes, Data: maxDataBytes, Bulk: maxTunnelBytes},
		Heartbeat: socket.Heartbeat{Period: period, Silence: 3 * period, Beat: out.ping},
	}
	var disconnect func()
	join := func() {
		out.ping()
		disconnect = s.Presence.Connect(s.link)
	}
	if !c.Accept(welcome, join) {
		return
	}
	defer disconnect()
	listener.Usage.AgentConnects.Add(1)
	listener.Usage.AgentsActive.Add(1)
	defer listener.Usage.AgentsActive.Add(-1)

	log := listener.Log.With("agent_id", agent, "remote", c.RemoteAddr())
	log.Info("agent connected")
	log.Info("agent disconnected", "reason", c.Read(s.receive))
}

func newSession(uses *UseCases, agent agents.ID, hello *pb.ClientHello, out *outbox) *session {
	s := &session{UseCases: uses, agent: agent}
	s.reliable = slices.ContainsFunc(hello.Capabilities, func(name string) bool { return strings.TrimSpace(name) == socket.ReliableIngress })
	s.link = &ports.AgentLink{
		Presence: agents.Presence{
			Agent: agent, Version: strings.TrimSpace(hello.AgentVersion), SessionID: uuid.NewString(),
			Can:      agents.CapabilitiesOf(hello.Capabilities),
			Reliable: s.reliable, ConnectedSince: time.Now(),
		},
		Outbox:  out,
		Heard:   out.Heard,
		Chatted: func() time.Time { return time.UnixMilli(s.chatted.Load()) },
	}
	return s
}
