package gatewaytest

import (
	"net/http"
	"testing"
)

func TestStatusFollowsAnAgentsLife(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	v := g.Viewer()
	like(t, v.Ask("desk", `status_get{}`), `agent_id:"" status{agent_id:"" online:false}`)

	desk := g.DialAgent(" desk ", gatewayToken, reliable+` agent_version:"1.2"`).Admitted()
	like(t, v.Await(`status{}`), `request_id:"" agent_id:"desk" status{agent_id:"desk" online:true agent_ready:true
		chat_runtime_ready:false runtime_state:"" agent_version:"1.2" session_id:%q}`, desk.SessionID)

	const report = `runtime_status{state:"unheard of" worker_id:"w" visible:true active_run_count:2}`
	desk.Send(report)
	like(t, v.Await(`status{}`), `status{chat_runtime_ready:true runtime_state:"ready" runtime_worker_id:"w" runtime_visible:true runtime_active_run_count:2}`)
	desk.Send(report)
	v.None(`status{}`)
	g.API(http.MethodGet, "/api/status", "").Has(`{
		"agents":[{"agent_id":"desk","online":true,"chat_runtime_ready":true,"runtime_state":"ready","session_id":%q}],
		"protocol_usage":{"v2_agent_active":1,"v2_agent_connects_total":1,"v2_browser_connections_active":1}}`, desk.SessionID)

	desk.Send(`runtime_status{state:"suspended"}`)
	like(t, v.Await(`status{}`), `status{online:true chat_runtime_ready:false runtime_state:"suspended"}`)

	desk.Drop()
	like(t, v.Await(`status{}`), `status{online:false agent_ready:false runtime_state:"" connected_since:0 agent_version:"1.2" session_id:%q}`, desk.SessionID)
}

func TestAgentListJoinsTheConnectedAndTheRegistered(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("zed")
	g.Agent("abe")
	g.Issue(laptop, `{"name":"Laptop"}`)
	g.API(http.MethodPatch, "/api/agents/zed", `{"name":"Zed"}`).Is(http.StatusOK)
	const list = `agent_list{agents{agent_id:"abe" name:"" online:%v} agents{agent_id:%q name:"Laptop" online:false} agents{agent_id:"zed" name:"Zed" online:%[1]v}}`
	like(t, g.Viewer().Ask("", `agent_list{}`), list, true, laptop)

	g.Restart()
	like(t, g.Viewer().Ask("", `agent_list{}`), list, false, laptop)
}

func TestAgentsAreKeptApart(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	one, two, v := g.Agent("one"), g.Agent("two"), g.Viewer()
	id := v.Send("one", `agent_request{fs_roots{}}`)
	request := one.Expect(`fs_roots{}`)
	two.None(v, `fs_roots{}`)

	two.Answer(request, `error{message:"from the wrong agent"}`)
	one.Answer(request, `fs_roots_resp{}`)
	like(t, v.Reply(id), `agent_id:"one" agent_response{fs_roots_resp{}}`)

	two.Open("Git")
	v.Refused("web git is disabled in desktop Remote settings", "one", `agent_request{git_request{action:"push"}}`)
}

func TestNewestLinkTakesOverWithoutGoingOffline(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	old, host, v := g.Agent("desk"), g.TerminalHost("desk"), g.Viewer()
	old.Send(`runtime_status{state:"busy"}`)
	pending := v.Send("desk", `agent_request{fs_roots{}}`)
	request := old.Expect(`fs_roots{}`)

	fresh := g.Agent("desk")
	old.AwaitClose(4409)
	fresh.Answer(request, `fs_roots_resp{}`)
	like(t, v.Reply(pending), `local_error{message:"agent offline"}`)
	v.Await(`status{online:true runtime_state:"" session_id:%q}`, fresh.SessionID)
	fresh.None(v, `fs_roots{}`)
	v.None(`status{online:false}`)
	host.Settle()
	contains(t, g.Log(), "two machines share one id")
}
