// Package browserlink serves /ws/v2, the protobuf link of browsers.
package browserlink

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/throttle"
	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/relay"
	"github.com/patchbay/patchbay/domain/runs"
	"github.com/patchbay/patchbay/domain/subscriptions"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	maxMessageBytes = 4 << 20
	maxControlBytes = 1 << 20
	maxDataBytes    = 24 << 20
)

// UseCases is what the link calls.
type UseCases struct {
	Directory interface {
		AdmitViewer(ctx context.Context, secret string, end func()) (grant credentials.Grant, release func(), err error)
		Agents(ctx context.Context) ([]agents.Status, error)
	}
	Hub interface {
		Join(viewer ports.Outbox, grant credentials.Grant)
		Leave(viewer ports.Outbox)
	}
	Presence interface {
		Status(agent agents.ID) agents.Status
	}
	Relay     Relay
	Chat      Chat
	Inbox     Inbox
	Workspace interface {
		Subscribe(from ports.Caller, workdir string) error
		Unsubscribe(from ports.Caller, workdir string)
		Leave(viewer ports.Outbox)
	}
}

// Relay passes requests to agents. Forward does not wait, and calls answer once.
type Relay interface {
	Forward(ctx context.Context, from ports.Caller, request relay.Request, envelope []byte, answer func(ports.Reply, error))
}

// Chat runs conversations.
type Chat interface {
	Prepare(ctx context.Context, agent agents.ID) (agents.Status, error)
	Submit(ctx context.Context, from ports.Caller, command *runs.Command) error
	Cancel(agent agents.ID, conversation, onlyRun string) (runID string, err error)
	Subscribe(from ports.Caller, conversation string, cursor subscriptions.Cursor) error
	Unsubscribe(from ports.Caller, conversation string)
	Activities() []*ports.Message
}

// viewer is one browser's link.
type viewer struct {
	*UseCases
	outbox *outbox
	grant  credentials.Grant
	usage  *ports.Usage
	log    *slog.Logger
	ctx    context.Context // ends with the link
	calls  calls

	frames throttle.Frames // owned by the reader
}

// Handler serves the link.
func Handler(listener *ws.Listener, uses UseCases) http.Handler {
	terms := socket.Terms{
		HelloField:      wire.Number(&pb.WebClientFrame{}, "hello"),
		Role:            pb.ClientRole_CLIENT_ROLE_BROWSER,
		MaxMessageBytes: maxMessageBytes,
	}
	return listener.Handler(socket.Endpoint{
		Name:            "browser",
		MaxConnections:  listener.Config.MaxBrowsers,
		ReadBufferBytes: 512,
		Serve: func(c *socket.Conn) {
			if hello, ok := c.ReadHello(terms); ok {
				serve(c, hello.Token, listener, &uses)
			}
		},
	})
}

func serve(c *socket.Conn, token string, listener *ws.Listener, uses *UseCases) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	grant, release, err := uses.Directory.AdmitViewer(ctx, token, func() { c.Close(ports.CloseRevoked) })
	if err != nil {
		c.Reject(err)
		return
	}
	defer release()
	v := &viewer{UseCases: uses, grant: grant, outbox: &outbox{Conn: c, usage: listener.Usage}, usage: listener.Usage, log: listener.Log, ctx: ctx, frames: throttle.NewFrames()}
	welcome := socket.Welcome{
		Limits:    socket.Limits{Control: maxControlBytes, Data: maxDataBytes, Events: listener.Config.EventBacklogBytes},
		Heartbeat: c.BrowserHeartbeat(v.ping),
		Scopes:    grant.Scopes.Implied() &^ credentials.Pairing,
	}
	if !c.Accept(welcome, func() { v.Hub.Join(v.outbox, grant) }) {
		return
	}
	v.usage.BrowserConnects.Add(1)
	v.usage.BrowsersActive.Add(1)
	defer v.usage.BrowsersActive.Add(-1)

	reason := c.Read(v.receive)
	v.log.Debug("viewer closed", "remote", c.RemoteAddr(), "reason", reason)
	v.Hub.Leave(v.outbox)
	v.Workspace.Leave(v.outbox)
	cancel()
	v.calls.running.Wait()
}

// ping is a message as well as a WebSocket ping, because a page cannot see the latter.
func (v *viewer) ping() {
	frame := &pb.WebServerFrame{Payload: &pb.WebServerFrame_Ping{Ping: &pb.PingFrame{Timestamp: time.Now().Unix()}}}
	_ = v.outbox.Queue(socket.Frame{Class: socket.Control, Head: framed(frame)})
}
