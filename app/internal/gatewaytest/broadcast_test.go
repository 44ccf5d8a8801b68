package gatewaytest

import (
	"testing"

	"github.com/patchbay/patchbay/proto/pb"
)

func TestEveryViewerGetsEachPushTaggedWithItsAgent(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, viewers := g.Agent("desk"), []*viewer{g.Viewer(), g.Viewer()}
	desk.Open("Terminal", "SshTerminal")
	for _, push := range []struct{ from, to, body string }{
		{"history_sync", "history_event", `kind:"upsert" conversation{title:"Title"}`},
		{"settings_sync", "settings_event", `settings_json:'{"theme": "dark"}'`},
		{"terminal_event", "terminal_event", `kind:"exit" session_id:"s"`},
		{"sftp_event", "sftp_event", `kind:"progress"`},
		{"chat_queue_event", "chat_queue_event", `conversation_id:"c" snapshot_json:"[]" revision:1`},
		{"managed_process_snapshot", "process_state", `revision:1 processes{id:"p"}`},
	} {
		desk.Send(`%s{%s}`, push.from, push.body)
		for _, v := range viewers {
			v.Await(`request_id:"" agent_id:"desk" %s{%s}`, push.to, push.body)
		}
	}
}

func TestGatedAndSwallowedPushesReachNobody(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	desk.Send(`terminal_event{kind:"created" session{id:"near"}}`)
	desk.Open("Terminal")
	for _, push := range []string{
		`history_sync{kind:"running"}`, `history_sync{kind:"idle"}`, `sftp_event{kind:"progress"}`,
		`terminal_event{kind:"output" session_id:"near" data:"bytes"}`, `terminal_event{kind:"exit"}`,
		`terminal_event{kind:"created" session{id:"far" kind:"ssh"}}`, `terminal_event{kind:"closed" session_id:"far"}`,
		`terminal_event{kind:"ssh_tabs_updated" project_path_key:"p"}`,
	} {
		desk.Send("%s", push)
	}
	for _, arm := range []string{`history_event{}`, `sftp_event{}`, `terminal_event{}`} {
		v.None(arm)
	}
}

func TestNewViewerGetsHelloThenATaggedSnapshot(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	desk.Open("Terminal")
	for _, push := range []string{
		`terminal_event{kind:"created" session{id:"young" created_at:2}}`, `terminal_event{kind:"created" session{id:"old" created_at:1 title:"sh"}}`,
		`terminal_event{kind:"created" session{id:"far" kind:"ssh"}}`,
		`terminal_event{kind:"created" session{id:"gone"}}`, `terminal_event{kind:"closed" session_id:"gone"}`,
		`managed_process_snapshot{revision:4}`, `chat_queue_event{conversation_id:"c" revision:9}`, `history_sync{kind:"upsert"}`,
	} {
		desk.Send("%s", push)
	}
	desk.Run("run", "c").Stored(token("hi"))

	v := g.Viewer()
	for _, want := range []string{
		`terminal_event{kind:"created" session_id:"old" session{title:"sh"}}`, `terminal_event{session_id:"young"}`,
		`process_state{revision:4}`, `status{online:true}`, `tunnel_state{agent_online:true}`,
		`chat_queue_event{revision:9}`, `chat_activity{conversation_id:"c" running:true}`,
	} {
		like(t, v.Await(""), `request_id:"" agent_id:"desk" %s`, want)
	}
	v.None(``)

	desk.Drop()
	v.Await(`status{online:false}`)
	late := g.Viewer()
	late.Await(`chat_queue_event{revision:9}`)
	late.None(`terminal_event{}`)
}

func TestOlderRevisionsAreDroppedOnlyWithinOneLink(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	v := g.Viewer()
	for from, to := range map[string]string{
		`managed_process_snapshot{revision:%d}`:             `process_state{revision:%d}`,
		`chat_queue_event{conversation_id:"c" revision:%d}`: `chat_queue_event{revision:%d}`,
	} {
		desk := g.Agent("desk")
		for _, revision := range []int{5, 4, 5} {
			desk.Send(from, revision)
		}
		v.Await(to, 5)
		v.Await(to, 5)
		g.Agent("desk").Send(from, 1)
		v.Await(to, 1)
		g.Viewer().Await(to, 1)
	}
	v.None(`process_state{revision:4}`)
	v.None(`chat_queue_event{revision:4}`)
}

func TestQueueCacheKeepsTheNewest256(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	for i := range 257 {
		desk.Send(`chat_queue_event{conversation_id:"c%d"}`, i)
	}
	v := g.Viewer()
	v.None(`chat_queue_event{conversation_id:"c0"}`)
	equal(t, "queues in the snapshot", len(v.Arrived(`chat_queue_event{}`)), 256)
}

func TestTerminalListTrustsTheAgentAndHidesWhatIsGated(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	desk.Open("Terminal")
	desk.Send(`terminal_event{kind:"created" session{id:"stale"}}`)
	id := v.Send("desk", `agent_request{terminal_request{action:"list"}}`)
	desk.Answer(desk.Expect(`terminal_request{}`), `terminal_response{sessions{id:"far" kind:"ssh"} sessions{id:"near"}}`)
	like(t, v.Reply(id), `agent_response{request_id:%q terminal_response{sessions{id:"near"}}}`, id)

	late := g.Viewer()
	late.Await(`terminal_event{session_id:"near"}`)
	late.None(`terminal_event{}`)
}

func TestTerminalReplyTakesEffectBeforeThePushThatFollowsIt(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	desk.Open("Terminal")
	// A shell that exits at once. Were its reply applied late, its session would be listed for good.
	for i := range 50 {
		id := v.Send("desk", `agent_request{terminal_request{action:"create"}}`)
		reply := parse[*pb.AgentEnvelope](t, `request_id:%q terminal_response{session{id:"s%d"}}`, desk.Expect(`terminal_request{}`).RequestId, i)
		closed := parse[*pb.AgentEnvelope](t, `terminal_event{kind:"closed" session_id:"s%d"}`, i)
		desk.SendEnvelope(reply)
		desk.SendEnvelope(closed)
		v.Reply(id)
	}
	desk.Settle()
	g.Viewer().None(`terminal_event{}`)
}
