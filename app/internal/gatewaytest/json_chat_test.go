package gatewaytest

import (
	"net/http"
	"testing"
	"time"

	"github.com/patchbay/patchbay/app"
)

func TestJSONRunIsAnsweredFirstAndEndsInOrder(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t, withConfig(func(c *app.GatewayConfig) { c.JSONThrottle = time.Hour }))
	s := g.Script(asWriter)
	s.Ask("sessions.subscribe", "").Has(`"subscribed":true`)
	id := s.Send("agent", prompt+`,"thinking":"High"`, "C", "k")
	r := desk.Run(desk.Expect(`chat_command{request{conversation_id:"c" message:"hi" client_request_id:"k"
		execution_mode:"tools" queue_policy:"auto" runtime_controls{reasoning:"high"}}}`).RequestId, "c")
	r.Control("started")
	r.Stored(token("He"), token("l"), token("lo"))
	r.End("completed", "Hello")

	s.First(`{"id":%q,"ok":true,"payload":{"runId":"k","sessionKey":"agent:desk:c","status":"accepted"}}`, id)
	for _, want := range []string{
		`"event":"session.message","payload":{"message":{"role":"user","content":[{"type":"text","text":"hi"}]}}`,
		`"event":"agent","payload":{"runId":"k","sessionKey":"agent:desk:c","stream":"lifecycle","data":{"phase":"start"}}`,
		`"event":"sessions.changed","payload":{"phase":"start","clientRunId":"k","hasActiveRun":true,"session":{"status":"running"}}`,
		`"event":"agent","payload":{"stream":"assistant","data":{"text":"He","delta":"He"}}`,
		`"event":"chat.send_timing","payload":{"runId":"k","phase":"first-assistant-event"}`,
		`"event":"chat","payload":{"state":"delta","deltaText":"He"}`,
		`"event":"agent","payload":{"stream":"assistant","data":{"text":"Hello","delta":"llo"}}`,
		`"event":"agent","payload":{"stream":"lifecycle","data":{"phase":"end"}}`,
		`"event":"chat","payload":{"state":"delta","deltaText":"llo","message":{"content":[{"text":"Hello"}]}}`,
		`"event":"chat","payload":{"runId":"k","state":"final","message":{"role":"assistant","content":[{"text":"Hello"}]}}`,
		`"event":"sessions.changed","payload":{"phase":"end","hasActiveRun":false,"status":"done"}`,
		`"event":"session.message","payload":{"message":{"role":"assistant"}}`,
		`"id":"` + id + `","ok":true,"payload":{"runId":"k","status":"ok","result":{"payloads":[{"text":"Hello"}]}}`,
	} {
		s.First("{%s}", want)
	}
	s.None(``)
}

func TestHeldTextGoesOutWhenItsWindowEnds(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	s := g.Script(asWriter)
	s.Chat(g.Archivist("desk"), "c", "k").Stored(token("He"), token("llo"))
	s.Await(`{"event":"chat","payload":{"deltaText":"llo"}}`)
}

func TestOneIdempotencyKeyStartsOneRun(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	first, second := g.Script(asWriter), g.Script(asWriter)
	ids := []string{first.Send("chat.send", prompt, "c", "k"), second.Send("chat.send", prompt, "c", "k")}
	answers := first.Reply(ids[0]).Has(`"runId":"k"`).text + second.Reply(ids[1]).Has(`"runId":"k"`).text
	contains(t, answers, `"started"`)
	contains(t, answers, `"in_flight"`)

	r := desk.Begin("k", "c")
	r.Stored(token("Hello"))
	r.End("completed", "Hello")
	first.Await(`{"event":"chat","payload":{"runId":"k","state":"final"}}`)
	first.Ask("chat.send", prompt, "c", "k").Has(`"runId":"k","status":"ok"`)

	g.Restart()
	late := g.Script(asWriter)
	id := late.Send("agent", prompt, "c", "k")
	late.Reply(id).Has(`"status":"accepted"`)
	late.Reply(id).Has(`"status":"ok","result":{"payloads":[{"text":"Hello"}]}`)
	desk.none(`envelope{chat_command{}}`)
	g.Archivist("desk").None(g.Viewer(), `chat_command{}`)
}

func TestRunStartedOnOneLinkShowsAndCountsOnTheOther(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	s, v := g.Script(asWriter), g.Viewer()
	v.Subscribe("desk", "c", 0, "")

	r := s.Chat(desk, "c", "by script")
	v.Await(`chat_activity{run_id:%q conversation_id:"c" client_request_id:"by script" running:true}`, r.RunID)
	like(t, v.Ask("desk", submitCommand, "c", "by script"), `chat_accepted{run_id:%q deduped:true}`, r.RunID)
	r.Stored(token("one"))
	v.Event(1, `{"type":"user_message","message":"hi"}`)
	v.Event(2, `{"type":"run_started"}`)
	v.Event(3, `{"text":"one"}`)
	r.End("completed", "one")
	s.Await(finalFrame)

	runID := v.Submit("desk", "c", "by browser")
	s.Ask("chat.send", prompt, "c", "by browser").Has(`"status":"in_flight"`)
	r = desk.Begin("by browser", "c")
	r.Stored(token("two"))
	s.Await(`{"event":"chat","payload":{"runId":%q,"sessionKey":"agent:desk:c","deltaText":"two"}}`, runID)
	s.Ask("chat.history", `"sessionKey":"c"`).Has(`"inFlightRun":{"runId":%q,"text":"two"}`, runID)
	r.End("completed", "two")
	s.Await(`{"event":"chat","payload":{"runId":%q,"state":"final"}}`, runID)
	s.Ask("chat.send", prompt, "c", "by browser").Has(`"status":"ok"`)
	desk.None(v, `chat_command{}`)
}

func TestAbortGivesOneAbortedWithThePartialText(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t, withConfig(func(c *app.GatewayConfig) { c.JSONThrottle = time.Hour }))
	s := g.Script(asWriter)
	id := s.Send("agent", prompt, "c", "k")
	s.Reply(id).Has(`"status":"accepted"`)
	r := desk.Begin("k", "c")
	r.Stored(token("so "), token("far"))

	s.Ask("chat.abort", `"sessionKey":"c","runId":"unknown"`).Has(`"ok":true,"aborted":false,"runIds":[]`)
	s.Ask("chat.abort", `"sessionKey":"d","runId":"k"`).Invalid("runId does not belong to this session")
	s.Ask("chat.abort", `"sessionKey":"c"`).Has(`"ok":true,"aborted":true,"runIds":["k"]`)
	desk.Expect(`chat_command{type:"chat.cancel" cancel{conversation_id:"c"}}`)
	r.End("cancelled", "so far")

	s.Reply(id).Has(`"status":"timeout"`)
	chat := s.All(chatFrame)
	equal(t, "chat events", kindsOf(chat), "chat.delta chat.delta chat.aborted")
	likeJSON(t, chat[2].text, `{"payload":{"runId":"k","stopReason":"rpc","message":{"content":[{"text":"so far"}]}}}`)
	end := s.Await(`{"event":"agent","payload":{"data":{"phase":"end","aborted":true}}}`)
	equal(t, "seq of the lifecycle end", end.Seq, chat[2].Seq+1)
}

func TestFailedRunGivesAnErrorEventAndAnswer(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	s := g.Script(asWriter)
	id := s.Send("agent", prompt, "c", "k")
	s.Reply(id).Has(`"status":"accepted"`)
	desk.Begin("k", "c").Stored(terminalRecord(1, "failed", "out of credit", `[]`))

	const failure = `{"ok":false,"error":{"code":"UNAVAILABLE","message":"out of credit"}}`
	likeJSON(t, s.Reply(id).text, failure)
	s.Await(`{"event":"chat","payload":{"state":"error","errorMessage":"out of credit"}}`)
	again := s.Ask("chat.send", prompt, "c", "k").text
	likeJSON(t, again, failure)
	lacks(t, again, "retryable")

	desk.Drop()
	g.AwaitMetric(`patchbay_connections{link="agent"} 0`)
	const offline = `{"ok":false,"error":{"code":"UNAVAILABLE","message":"agent offline","retryable":true}}`
	likeJSON(t, s.Ask("chat.send", prompt, "c", "next").text, offline)
	likeJSON(t, s.Ask("chat.history", `"sessionKey":"c"`).text, offline)
}

func TestPromptOutlivesItsJSONLink(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	sender, watcher := g.Script(asWriter), g.Script(asReader)
	sender.Send("chat.send", prompt, "main", "first")
	sender.Send("chat.send", prompt, "main", "second")
	sender.Settle()
	sender.Drop()
	desk.Begin("first", "d").End("completed", "one")
	desk.Begin("second", "d").End("completed", "two")
	watcher.Await(`{"event":"chat","payload":{"runId":"second","state":"final"}}`)
}

func TestSendsToMainLandInOneConversationAcrossARestart(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	s := g.Script(asWriter)
	s.Ask("chat.history", `"sessionKey":"main"`).Has(`"sessionKey":"agent:desk:main","messages":[]`)
	s.Ask("chat.send", prompt, "main", "before").Has(`"status":"started"`)
	r := desk.Run(desk.Expect(`chat_command{request{conversation_id:""}}`).RequestId, "d")
	r.Control("started")
	r.End("completed", "one")
	s.Await(`{"event":"chat","payload":{"sessionKey":"agent:desk:main","state":"final"}}`)
	g.Restart()

	desk, s = g.Archivist("desk"), g.Script(asWriter)
	s.Ask("chat.send", prompt, "AGENT:Main:MAIN", "after").Has(`"status":"started"`)
	r = desk.Run(desk.Expect(`chat_command{request{conversation_id:"d" client_request_id:"after"}}`).RequestId, "d")
	r.Control("started")
	r.End("completed", "two")
	s.Await(`{"event":"chat","payload":{"runId":"after","sessionKey":"agent:desk:main","state":"final"}}`)

	var seen string
	for _, event := range g.Viewer().Subscribe("desk", "d", 0, "").EventsJson {
		seen += string(event)
	}
	contains(t, seen, `"client_request_id":"before"`)
	contains(t, seen, `"client_request_id":"after"`)
	s.Ask("chat.history", `"sessionKey":"d"`).Has(`"sessionKey":"agent:desk:main","sessionId":"d","sessionInfo":{"status":"done"},
		"messages":[{"role":"user","content":[{"type":"text","text":"earlier"}]}]`)
	s.Ask("sessions.list", `"limit":1`).Has(`"totalCount":2,"hasMore":true,"nextOffset":1,"sessions":[{"key":"agent:desk:main","displayName":"Dogs"}]`)
	s.Ask("sessions.list", `"search":"cAT"`).Has(`"hasMore":false,"sessions":[{"key":"agent:desk:c"}]`)
	g.API(http.MethodDelete, "/api/agents/desk", "").Has(`{"deleted":true}`)
	s.Ask("agents.list", "").Has(`"defaultId":"main","agents":[]`)
}
