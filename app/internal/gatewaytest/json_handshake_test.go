package gatewaytest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/app"
)

func TestJSONHandshakeWorksOnTheRootAndItsOwnPath(t *testing.T) {
	t.Parallel()
	g, _ := jsonRig(t, withConfig(func(c *app.GatewayConfig) { c.BasePath = "/bay" }))
	for _, path := range []string{"/", "/ws/openclaw", "/ws/openclaw/", "/bay", "/bay/", "/bay/ws/openclaw"} {
		s := g.DialScript(path)
		equal(t, "subprotocol", s.Conn.Subprotocol(), "")
		hello := s.Ask("connect", `"minProtocol":3,"maxProtocol":5,"newer":{},"auth":{"password":" %s\n"},%s`, gatewayToken, asWriter).Has(`
			"type":"hello-ok","protocol":4,"server":{},"auth":{"role":"operator","scopes":["operator.read","operator.write"]},
			"snapshot":{"presence":[],"health":{"ok":true},"stateVersion":{"presence":0,"health":0},"authMode":"token",
				"sessionDefaults":{"defaultAgentId":"desk","mainKey":"main","mainSessionKey":"agent:desk:main"}},
			"policy":{"maxPayload":26214400,"maxBufferedBytes":52428800,"tickIntervalMs":3600000}`)
		equal(t, "seq of a response", hello.Seq, 0)
	}
	_, foreign := g.Upgrade("/", http.Header{"Origin": {"https://elsewhere.example"}})
	foreign.Is(http.StatusForbidden)
}

func TestJSONHandshakeIsRefusedWithItsResponseAndCloseCode(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	connect := func(low, high int, token, more string) string {
		return fmt.Sprintf(`{"type":"req","id":"1","method":"connect","params":{"minProtocol":%d,"maxProtocol":%d,"auth":{"token":%q}%s}}`, low, high, token, more)
	}
	for _, c := range []struct {
		first, message, detail string
		code                   int
	}{
		{connect(1, 3, gatewayToken, ""), "protocol mismatch", "PROTOCOL_MISMATCH", 1002},
		{connect(5, 6, gatewayToken, ""), "protocol mismatch", "PROTOCOL_MISMATCH", 1002},
		{`{"type":"req","id":"1","method":"health"}`, "invalid handshake", "", 1008},
		{connect(4, 4, gatewayToken, `,"scopes":"all"`), "invalid handshake", "", 1008},
		{`hello`, "invalid handshake", "", 1008},
		{connect(4, 4, gatewayToken, `,"role":"root"`), "invalid role", "", 1008},
		{connect(4, 4, " ", `,"device":{"id":"paired"}`), "unauthorized", "AUTH_TOKEN_MISSING", 1008},
		{connect(4, 4, "wrong", ""), "unauthorized", "AUTH_TOKEN_MISMATCH", 1008},
		{connect(4, 4, g.Issue(laptop, ""), ""), "unauthorized", "AUTH_TOKEN_MISMATCH", 1008},
		{connect(4, 4, g.Token("terminal").Secret, `,"role":"node"`), "unauthorized", "AUTH_SCOPE_MISMATCH", 1008},
	} {
		s := g.DialScript("/")
		s.WriteRaw(websocket.TextMessage, []byte(c.first))
		refusal := s.First(`{"type":"res","ok":false,"error":{"code":"INVALID_REQUEST","message":%q}}`, c.message)
		if c.detail != "" {
			likeJSON(t, refusal.text, `{"id":"1","error":{"details":{"code":%q}}}`, c.detail)
		}
		equal(t, "close reason", s.AwaitClose(c.code), c.message)
	}
	g.DialScript("/").Connect(strings.Repeat("x", 64<<10)).AwaitClose(websocket.CloseMessageTooBig)
}

func TestGrantedScopesAreThoseAskedForCutToTheTokens(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	reader := g.ScriptWith(g.Token("read").Secret, asAdmin)
	likeJSON(t, reader.Hello.text, `{"payload":{"auth":{"scopes":["operator.read"]}}}`)
	reader.Ask("chat.send", prompt, "c", "k").Invalid("missing scope: operator.write")
	reader.Ask("chat.history", `"sessionKey":"c"`).Has(``)
	desk.None(g.Viewer(), `chat_command{}`)

	modest := g.Script()
	likeJSON(t, modest.Hello.text, `{"payload":{"auth":{"scopes":[]}}}`)
	modest.Ask("status", "").Invalid("missing scope: operator.read")
}

func TestClientsWithoutReadGetTicksAndNoRunEvent(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t, withConfig(func(c *app.GatewayConfig) { c.JSONTickPeriod = 50 * time.Millisecond }))
	bystanders := []*script{g.Script(`"scopes":["operator.pairing"]`), g.Script(asNode, asAdmin)}
	sender := g.Script(asWriter)
	sender.Chat(desk, "c", "k").End("completed", "Hello")
	sender.Await(finalFrame)
	for _, s := range bystanders {
		s.Drain()
		for seq := range 3 {
			s.First(`{"event":"tick","seq":%d}`, seq+1)
		}
		s.none(chatFrame)
		s.none(agentFrame)
	}
}

func TestBadJSONRequestGetsItsCauseAndTheLinkStaysOpen(t *testing.T) {
	t.Parallel()
	g, _ := jsonRig(t)
	s := g.Script(asAdmin)
	const send = `"sessionKey":"c","message":"hi","idempotencyKey":`
	for _, c := range []struct{ method, params, cause string }{
		{"cron.add", ``, "unknown method: cron.add"},
		{"connect", ``, "connect is only valid as the first request"},
		{"chat.send", send + `" "`, "invalid chat.send params: idempotencyKey is required"},
		{"chat.send", send + `7`, "invalid chat.send params: idempotencyKey cannot be that number"},
		{"chat.send", send + `"` + strings.Repeat("k", 513) + `"`, "invalid chat.send params: idempotencyKey must not exceed 512 bytes"},
		{"chat.send", send + `"k","attachments":[{}]`, "invalid chat.send params: attachments are not supported on this link"},
		{"agent", send + `"k","sessionEffects":"secret"`, "invalid agent params: sessionEffects must be visible or internal"},
		{"chat.history", `"sessionKey":"agent:nobody:c"`, "unknown agent: nobody"},
		{"chat.history", `"sessionKey":"c","limit":1001`, "invalid chat.history params: limit must be from 1 to 1000"},
		{"sessions.list", `"offset":-1`, "invalid sessions.list params: limit and offset must not be negative"},
		{"sessions.patch", `"key":"c","verboseLevel":true`, "invalid sessions.patch params: verboseLevel cannot be that bool"},
		{"sessions.messages.subscribe", `"key":"c","cursor":"soon"`, `invalid sessions.messages.subscribe params: cursor must be one that the gateway gave, or "0"`},
	} {
		s.Ask(c.method, "%s", c.params).Invalid(c.cause)
	}
	for _, junk := range []string{``, `[]`, `{"type":"req","id":1,"method":"health"}`, strings.Repeat("[", 1<<20)} {
		s.WriteRaw(websocket.TextMessage, []byte(junk))
		contains(t, s.First(`{"ok":false,"error":{"code":"INVALID_REQUEST"}}`).Error.Message, "invalid request frame")
	}
	s.WriteRaw(websocket.TextMessage, []byte("\ufeff"+`{"type":"req","id":"from a file","method":"health"}`+"\r\n"))
	s.First(`{"id":"from a file","ok":true}`)
}

func TestFloodingClosesAJSONLink(t *testing.T) {
	t.Parallel()
	s := startGateway(t).Script(asReader)
	for range 5000 {
		s.Send("models.list", "")
	}
	s.Await(`{"error":{"code":"UNAVAILABLE","message":"too many requests","retryable":true}}`)
	equal(t, "close reason", s.AwaitClose(1008), "too many requests")
}

func TestStoppingTellsJSONClientsAndWaitsForNoPrompt(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	s := g.Script(asWriter)
	s.Ask("chat.send", prompt, "main", "first").Has(`"status":"started"`)
	desk.Expect(`chat_command{}`)
	// This one would wait half a minute for the first to make its conversation.
	s.Send("chat.send", prompt, "main", "second")
	s.Drain()

	began := time.Now()
	g.Stop()
	equal(t, "the stop took under 20 s", time.Since(began) < 20*time.Second, true)
	s.Await(`{"event":"shutdown"}`)
	s.AwaitClose(websocket.CloseServiceRestart)
}
