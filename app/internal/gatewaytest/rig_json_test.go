package gatewaytest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	asReader = `"scopes":["operator.read"]`
	asWriter = `"scopes":["operator.write"]`
	asAdmin  = `"scopes":["operator.admin"]`
	asNode   = `"role":"node"`

	chatFrame  = `{"event":"chat"}`
	agentFrame = `{"event":"agent"}`
	finalFrame = `{"event":"chat","payload":{"state":"final"}}`

	toolCall   = `{"type":"tool_call","id":"call","name":"Bash","arguments":{"command":"ls"}}`
	toolResult = `{"type":"tool_result","id":"call","name":"Bash","content":"a.txt","isError":false}`
)

// jsonFrame is a frame of the JSON link, with the members that tests compute with.
type jsonFrame struct {
	ID, Event, Cursor string
	Seq               int64
	Error             struct{ Message string }
	Payload           struct {
		State, Stream, DeltaText, Cursor string
		Replace                          bool
		Data                             struct{ Phase string }
		Features                         struct{ Methods []string }
	}

	text  string
	value any
}

func (f jsonFrame) String() string { return f.text }

// Kind is the event with its state, stream and phase, such as "agent.tool.start".
func (f jsonFrame) Kind() string {
	return strings.Join(strings.Fields(f.Event+" "+f.Payload.State+" "+f.Payload.Stream+" "+f.Payload.Data.Phase), ".")
}

func kindsOf(frames []jsonFrame) string {
	var kinds []string
	for _, f := range frames {
		kinds = append(kinds, f.Kind())
	}
	return strings.Join(kinds, " ")
}

// textOf adds up chat deltas as a client would.
func textOf(frames []jsonFrame) (text string) {
	for _, f := range frames {
		if f.Payload.Replace {
			text = ""
		}
		text += f.Payload.DeltaText
	}
	return text
}

var jsonDialect = dialect[jsonFrame]{
	decode: func(kind int, message []byte) (f jsonFrame, err error) {
		if kind != websocket.TextMessage {
			return f, errors.New("it is not text")
		}
		f.text = string(message)
		return f, errors.Join(json.Unmarshal(message, &f), json.Unmarshal(message, &f.value))
	},
	compile: func(t *testing.T, pattern string) func(jsonFrame) bool {
		t.Helper()
		var want any
		must(t, json.Unmarshal([]byte(cmp.Or(pattern, "{}")), &want))
		return func(f jsonFrame) bool { return matchesJSON(f.value, want) }
	},
}

// script is a client of the JSON link.
type script struct {
	*peer[jsonFrame]
	g        *gateway
	Hello    jsonFrame
	requests int
}

// DialScript takes the challenge and sends nothing.
func (g *gateway) DialScript(path string) *script {
	g.t.Helper()
	s := &script{peer: dialIn(g, path, jsonDialect), g: g}
	s.First(`{"type":"event","event":"connect.challenge"}`)
	return s
}

// Connect sends a connect request with more params, and leaves the answer in the inbox.
func (s *script) Connect(token string, params ...string) *script {
	params = append(params, `"minProtocol":4,"maxProtocol":4`)
	s.Send("connect", `"auth":{"token":%q},%s`, token, strings.Join(params, ","))
	return s
}

// ScriptWith signs a client in with a token.
func (g *gateway) ScriptWith(token string, params ...string) *script {
	g.t.Helper()
	s := g.DialScript("/").Connect(token, params...)
	s.Hello = s.First(`{"type":"res","ok":true,"payload":{"type":"hello-ok"}}`)
	return s
}

func (g *gateway) Script(params ...string) *script {
	g.t.Helper()
	return g.ScriptWith(gatewayToken, params...)
}

// Send takes the members of the params, and returns the request's id.
func (s *script) Send(method, format string, args ...any) string {
	s.requests++
	id := fmt.Sprint("r", s.requests)
	s.WriteRaw(websocket.TextMessage, fmt.Appendf(nil, `{"type":"req","id":%q,"method":%q,"params":{%s}}`, id, method, fmt.Sprintf(format, args...)))
	return id
}

func (s *script) Reply(id string) answer {
	s.t.Helper()
	return answer{s.Await(`{"type":"res","id":%q}`, id), s.t}
}

func (s *script) Ask(method, format string, args ...any) answer {
	s.t.Helper()
	return s.Reply(s.Send(method, format, args...))
}

// answer is a response on the JSON link.
type answer struct {
	jsonFrame
	t *testing.T
}

// Has expects success and a payload with these members.
func (a answer) Has(format string, args ...any) answer {
	a.t.Helper()
	likeJSON(a.t, a.text, `{"ok":true,"payload":{%s}}`, fmt.Sprintf(format, args...))
	return a
}

func (a answer) Invalid(message string) {
	a.t.Helper()
	likeJSON(a.t, a.text, `{"ok":false,"error":{"code":"INVALID_REQUEST","message":%q}}`, message)
}

// Drain returns once all that follows from what has been committed has arrived.
func (s *script) Drain() {
	s.t.Helper()
	// A handshake waits its turn among the events, and needs no scope.
	s.g.Script().Drop()
	s.Ask("health", "").Has(`"ok":true`)
}

// All takes the matching frames that are due.
func (s *script) All(pattern string) []jsonFrame {
	s.t.Helper()
	s.Drain()
	return s.Arrived(pattern)
}

func (s *script) None(pattern string) {
	s.t.Helper()
	s.Drain()
	s.none(pattern)
}

// prompt takes a session key and an idempotency key.
const prompt = `"sessionKey":%q,"message":"hi","idempotencyKey":%q`

// Chat sends a prompt to a conversation that the agent has, and starts its run.
func (s *script) Chat(a *agent, conversation, key string) *producer {
	s.t.Helper()
	s.Ask("chat.send", prompt, "agent:"+a.ID+":"+conversation, key).Has(`"runId":%q,"status":"started"`, key)
	return a.Begin(key, conversation)
}

// Begin starts the run of the prompt with this idempotency key.
func (a *agent) Begin(key, conversation string) *producer {
	a.t.Helper()
	r := a.Run(a.Expect(`chat_command{type:"chat.submit" request{client_request_id:%q}}`, key).RequestId, conversation)
	r.Control("started")
	return r
}

// End finishes a run whose whole answer is text.
func (p *producer) End(state, text string) {
	p.t.Helper()
	p.Finish(state, fmt.Sprintf(`[{"kind":"assistant","text":%q}]`, text))
}

// Archivist connects an agent that has the conversations "c" and "d", and answers for its history by itself.
func (g *gateway) Archivist(id string) *agent {
	g.t.Helper()
	a := g.Agent(id)
	known := parse[*pb.AgentEnvelope](g.t, `history_list_resp{total_count:2 conversations{id:"c" title:"Cats" updated_at:1} conversations{id:"d" title:"Dogs" updated_at:2}}`)
	a.Serve(func(e *pb.GatewayEnvelope) *pb.AgentEnvelope {
		switch id := e.GetHistoryGet().GetConversationId(); {
		case id == "c" || id == "d":
			history := &pb.HistoryGetResponse{ConversationId: id, MessagesJson: `[{"role":"user","content":"earlier","timestamp":1}]`}
			return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_HistoryGetResp{HistoryGetResp: history}}
		case id != "":
			return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_Error{Error: &pb.ErrorResponse{Code: http.StatusNotFound}}}
		case e.GetHistoryList() != nil:
			return &pb.AgentEnvelope{Payload: known.Payload}
		}
		return a.answerWake(e)
	})
	return a
}

// jsonRig has an archivist "desk". Unless an option says otherwise, each token is a delta.
func jsonRig(t *testing.T, options ...option) (*gateway, *agent) {
	t.Helper()
	g := startGateway(t, append([]option{withConfig(func(c *app.GatewayConfig) { c.JSONThrottle = 0 })}, options...)...)
	return g, g.Archivist("desk")
}

// numbered fails unless the frames that have a seq count from 1 without a gap, and returns the others.
func numbered(t *testing.T, frames []jsonFrame) (targeted []jsonFrame) {
	t.Helper()
	for i, f := range frames {
		if f.Seq == 0 {
			targeted = append(targeted, f)
		} else {
			equal(t, "seq of "+f.Kind(), f.Seq, int64(i+1-len(targeted)))
		}
	}
	return targeted
}
