package jsonlink

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
)

// call is one request being served.
type call struct {
	*peer
	request
}

// A method admits nobody but the roles that it lists.
type method struct {
	roles []routing.Role
	// scope is what an operator needs.
	scope credentials.Scopes
	// serve answers the call, or returns the error that answers it.
	serve func(call) error
}

var operators = []routing.Role{routing.Operator}

var methods = map[string]method{
	"health":                        {[]routing.Role{routing.Operator, routing.Node}, 0, call.health},
	"node.event":                    {[]routing.Role{routing.Node}, 0, with(call.nodeEvent)},
	"status":                        {operators, credentials.Read, call.health},
	"agents.list":                   {operators, credentials.Read, call.listAgents},
	"models.list":                   {operators, credentials.Read, none("models")},
	"commands.list":                 {operators, credentials.Read, none("commands")},
	"chat.history":                  {operators, credentials.Read, with(call.history)},
	"sessions.list":                 {operators, credentials.Read, with(call.listSessions)},
	"sessions.subscribe":            {operators, credentials.Read, watch(true)},
	"sessions.unsubscribe":          {operators, credentials.Read, watch(false)},
	"sessions.messages.subscribe":   {operators, credentials.Read, with(call.follow)},
	"sessions.messages.unsubscribe": {operators, credentials.Read, with(call.unfollow)},
	"chat.send":                     {operators, credentials.Write, with(call.chatSend)},
	"agent":                         {operators, credentials.Write, with(call.agent)},
	"chat.abort":                    {operators, credentials.Write, with(call.abort)},
	"sessions.patch":                {operators, credentials.Admin, with(call.patch)},
}

func (p *peer) dispatch(c call) error {
	m, known := methods[c.Method]
	switch {
	case c.Method == "connect":
		return sessions.Invalid("connect is only valid as the first request")
	case !known:
		return sessions.Invalidf("unknown method: %.128s", c.Method)
	case !slices.Contains(m.roles, p.client.Role):
		return sessions.Invalidf("unauthorized role: %s", p.client.Role)
	case !p.client.Grant.Scopes.Has(m.scope):
		return sessions.Invalid("missing scope: " + scopePrefix + m.scope.Names()[0])
	}
	return m.serve(c)
}

// with makes a method that decodes its params first.
func with[Params any](serve func(call, Params) error) func(call) error {
	return func(c call) error {
		var params Params
		if len(c.Params) == 0 {
			return serve(c, params)
		}
		switch wrong, _ := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(c.Params, &params)); {
		case wrong == nil:
			return serve(c, params)
		case wrong.Field == "":
			return c.invalid("they must be an object")
		default:
			return c.invalid(wrong.Field[strings.LastIndex(wrong.Field, ".")+1:] + " cannot be that " + strings.Fields(wrong.Value)[0])
		}
	}
}

func (c call) invalid(why string) error {
	return sessions.Invalidf("invalid %s params: %s", c.Method, why)
}

// require takes the names of params, each followed by its value.
func (c call) require(namesAndValues ...string) error {
	for pair := range slices.Chunk(namesAndValues, 2) {
		if strings.TrimSpace(pair[1]) == "" {
			return c.invalid(pair[0] + " is required")
		}
	}
	return nil
}

func (c call) answer(payload any) { c.line.respond(c.ID, payload, nil) }

func none(things string) func(call) error {
	return func(c call) error {
		c.answer(object{things: []any{}})
		return nil
	}
}

func (c call) health() error {
	roster, err := c.Sessions.Roster(c.ctx, c.client.Grant)
	if err == nil {
		c.answer(healthOf(roster))
	}
	return err
}

func healthOf(roster sessions.Roster) object {
	members := []object{}
	for _, m := range roster.Agents {
		members = append(members, object{"agentId": m.ID, "isDefault": m.ID == roster.Default})
	}
	health := object{"ok": true, "ts": time.Now().UnixMilli(), "durationMs": 0, "agents": members, "channels": object{}}
	if roster.Default != "" {
		health["defaultAgentId"] = roster.Default
	}
	return health
}

func (c call) listAgents() error {
	roster, err := c.Sessions.Roster(c.ctx, c.client.Grant)
	if err == nil {
		members := append([]sessions.Member{}, roster.Agents...)
		c.answer(object{"defaultId": cmp.Or(roster.Default, sessions.Main), "mainKey": sessions.Main, "scope": "per-sender", "agents": members})
	}
	return err
}
