package jsonlink

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

const (
	protocolVersion   = 4
	handshakeDeadline = 15 * time.Second
	maxHandshakeBytes = 64 << 10
	scopePrefix       = "operator."

	closeProtocolError   = 1002
	closePolicyViolation = 1008
)

var closeRevoked = ports.CloseReason{Code: 4001, Text: "token revoked or expired"}

type connectParams struct {
	MinProtocol, MaxProtocol int
	Client                   struct{ ID, InstanceID string }
	Role                     routing.Role
	Scopes, Caps             []string
	Auth                     struct{ Token, Password string }
	Device                   struct{ ID string }
}

// refusal turns a handshake down.
type refusal struct {
	closeCode     int
	message, code string
}

func (r refusal) Error() string { return r.message }

var (
	errHandshake    = refusal{closePolicyViolation, "invalid handshake", ""}
	errProtocol     = refusal{closeProtocolError, "protocol mismatch", "PROTOCOL_MISMATCH"}
	errRole         = refusal{closePolicyViolation, "invalid role", ""}
	errNoToken      = refusal{closePolicyViolation, "unauthorized", "AUTH_TOKEN_MISSING"}
	errWrongToken   = refusal{closePolicyViolation, "unauthorized", "AUTH_TOKEN_MISMATCH"}
	errUnfitForNode = refusal{closePolicyViolation, "unauthorized", "AUTH_SCOPE_MISMATCH"}
)

// shakeHands admits the client, or closes its link. The caller calls leave when the link has ended.
func (p *peer) shakeHands() (leave func(), ok bool) {
	challenge, _ := json.Marshal(object{"nonce": uuid.NewString(), "ts": time.Now().UnixMilli()})
	p.line.Send(routing.Frame{Event: "connect.challenge", Payload: challenge})
	first, ok := p.line.ReadFirst(handshakeDeadline, maxHandshakeBytes)
	if !ok {
		return nil, false
	}
	r, err := parseRequest(first)
	var params connectParams
	if err != nil || r.Method != "connect" || json.Unmarshal(r.Params, &params) != nil {
		p.refuse(r.ID, errHandshake)
		return nil, false
	}
	release, err := p.admit(params)
	if err != nil {
		p.refuse(r.ID, err)
		return nil, false
	}
	hello, err := p.hello()
	welcome := socket.Welcome{MaxMessageBytes: maxMessageBytes, Heartbeat: p.line.BrowserHeartbeat(nil)}
	if err != nil {
		p.refuse(r.ID, err)
	} else if p.line.Open(welcome, func() { p.Sessions.Join(p.client, func() { p.line.respond(r.ID, hello, nil) }) }) {
		return func() {
			p.Sessions.Leave(p.client)
			release()
		}, true
	}
	release()
	return nil, false
}

func (p *peer) refuse(id string, cause error) {
	why, isRefusal := errors.AsType[refusal](cause)
	switch {
	case !isRefusal:
		p.line.fail(id, errors.New("gateway storage unavailable"))
		p.line.Reject(cause)
	case p.line.CountRefusal(cause):
		failure := &problem{Code: codeInvalid, Message: why.message}
		if why.code != "" {
			failure.Details = object{"code": why.code}
		}
		p.line.respond(id, nil, failure)
		p.line.Close(ports.CloseReason{Code: why.closeCode, Text: why.message})
	}
}

func (p *peer) admit(params connectParams) (release func(), err error) {
	role := cmp.Or(params.Role, routing.Operator)
	secret := cmp.Or(strings.TrimSpace(params.Auth.Token), strings.TrimSpace(params.Auth.Password))
	switch {
	case params.MinProtocol > protocolVersion || params.MaxProtocol < protocolVersion:
		return nil, errProtocol
	case role != routing.Operator && role != routing.Node:
		return nil, errRole
	case secret == "":
		return nil, errNoToken
	}
	grant, release, err := p.Directory.AdmitViewer(p.ctx, secret, func() {
		p.line.Close(closeRevoked)
		p.revoke()
	})
	switch {
	case errors.Is(err, credentials.ErrUnauthorized):
		return nil, errWrongToken
	case err != nil:
		return nil, err
	case role == routing.Node && !grant.Scopes.Has(credentials.Read):
		release()
		return nil, errUnfitForNode
	}
	var wanted credentials.Scopes
	for _, name := range params.Scopes {
		if name, ok := strings.CutPrefix(name, scopePrefix); ok {
			wanted |= credentials.ScopeNamed(name)
		}
	}
	grant.Scopes = wanted.Implied() & grant.Scopes.Implied() &^ credentials.Terminal
	p.client = &routing.Client{
		Line: p.line, Role: role, Grant: grant, NodeID: cmp.Or(params.Device.ID, params.Client.InstanceID, params.Client.ID),
		ToolEvents:    slices.Contains(params.Caps, "tool-events"),
		SessionScoped: slices.Contains(params.Caps, "session-scoped-events"),
		Cursors:       slices.Contains(params.Caps, "cursors"),
	}
	return release, nil
}

func (p *peer) hello() (object, error) {
	roster, err := p.Sessions.Roster(p.ctx, p.client.Grant)
	if err != nil {
		return nil, err
	}
	scopes := p.client.Grant.Scopes.Names()
	for i := range scopes {
		scopes[i] = scopePrefix + scopes[i]
	}
	snapshot := object{
		"presence": []any{}, "health": healthOf(roster), "stateVersion": object{"presence": 0, "health": 0},
		"uptimeMs": time.Since(p.started).Milliseconds(), "authMode": "token",
	}
	if roster.Default != "" {
		main := sessions.KeyOf(roster.Default, sessions.Main)
		snapshot["sessionDefaults"] = object{"defaultAgentId": main.Agent, "mainKey": main.Name, "mainSessionKey": main.String()}
	}
	return object{
		"type": "hello-ok", "protocol": protocolVersion, "snapshot": snapshot,
		"server":   object{"version": cmp.Or(p.Version, "devel"), "connId": uuid.NewString()},
		"features": object{"methods": slices.Sorted(maps.Keys(methods)), "events": append(routing.Events(), "connect.challenge", "tick", "shutdown")},
		"auth":     object{"role": p.client.Role, "scopes": scopes},
		"policy":   object{"maxPayload": maxMessageBytes, "maxBufferedBytes": p.MaxUnsentBytes, "tickIntervalMs": p.TickPeriod.Milliseconds()},
	}, nil
}
