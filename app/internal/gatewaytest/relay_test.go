package gatewaytest

import (
	"slices"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

// acceptAll answers every request but the gateway's heartbeat.
func acceptAll(e *pb.GatewayEnvelope) *pb.AgentEnvelope {
	if e.GetPing() != nil {
		return nil
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_Pong{Pong: &pb.PongResponse{}}}
}

func TestViewersWithTheSameRequestIDGetTheirOwnReplies(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, first, second := g.Agent("desk"), g.Viewer(), g.Viewer()
	id := first.Send("desk", `agent_request{request_id:"chat-runtime-wake-forged" history_get{conversation_id:"1"}}`)
	equal(t, "the second viewer's id", second.Send("desk", `agent_request{timestamp:7 history_get{conversation_id:"2"}}`), id)

	one, two := desk.Expect(`history_get{conversation_id:"1"}`), desk.Expect(`timestamp:7 history_get{conversation_id:"2"}`)
	lacks(t, one.RequestId, "forged")
	equal(t, "a timestamp was filled in", one.Timestamp > 0, true)
	desk.Answer(two, `error{code:404 message:"no such conversation"}`)
	desk.Answer(one, `history_get_resp{conversation_id:"1"}`)
	desk.Answer(one, `history_get_resp{conversation_id:"again"}`)

	like(t, first.Reply(id), `agent_id:"desk" agent_response{request_id:%q history_get_resp{conversation_id:"1"}}`, id)
	like(t, second.Reply(id), `agent_response{request_id:%q error{code:404 message:"no such conversation"}}`, id)
	first.None(`agent_response{}`)
}

func TestUnknownFieldsPassUntouched(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	newer := unknownField([]byte("from a newer release"))
	mark := func(messages ...proto.Message) {
		for _, m := range messages {
			m.ProtoReflect().SetUnknown(newer)
		}
	}
	check := func(messages ...proto.Message) {
		t.Helper()
		for _, m := range messages {
			equal(t, string(proto.MessageName(m)), []byte(m.ProtoReflect().GetUnknown()), newer)
		}
	}
	arm := func(envelope proto.Message) proto.Message {
		m := envelope.ProtoReflect()
		return m.Get(m.WhichOneof(m.Descriptor().Oneofs().ByName("payload"))).Message().Interface()
	}

	// The gateway edits a history_list and a settings_get_resp, and does not read the others.
	for request, reply := range map[string]string{`fs_roots{}`: `settings_get_resp{settings_json:"{}"}`, `history_list{}`: `history_list_resp{}`} {
		frame := parse[*pb.WebClientFrame](t, `agent_request{%s}`, request)
		mark(frame.GetAgentRequest(), arm(frame.GetAgentRequest()))
		id := v.SendFrame("desk", frame)
		got := desk.Expect("%s", request)
		check(got, arm(got))

		answer := parse[*pb.AgentEnvelope](t, `request_id:%q %s`, got.RequestId, reply)
		mark(answer, arm(answer))
		desk.SendEnvelope(answer)
		back := v.Reply(id).GetAgentResponse()
		check(back, arm(back))
	}

	push := historyOf(1)
	mark(arm(push))
	desk.SendEnvelope(push)
	check(v.Await(`history_event{}`).GetHistoryEvent())
}

func TestGateOpensOnlyItsOwnRequests(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk := g.Agent("desk")
	desk.Serve(acceptAll)
	desk.Send(`terminal_event{kind:"created" session{id:"far" kind:"ssh"}}`)
	for _, open := range [][]string{nil, {"Terminal"}, {"SshTerminal"}, {"Git"}, {"Tunnels"}, nil} {
		desk.Open(open...)
		v := g.Viewer()
		for _, c := range []struct {
			request, refusal string
			gates            []string
		}{
			{`git_request{action:" push "}`, "web git is", []string{"Git"}},
			{`terminal_request{action:"create"}`, "web terminal is", []string{"Terminal"}},
			{`terminal_request{action:"list"}`, "web terminal is", []string{"Terminal", "SshTerminal"}},
			{`terminal_request{action:"close" session_id:"far"}`, "web terminal is", []string{"SshTerminal"}},
			{`terminal_request{action:"create_ssh"}`, "web SSH terminal is", []string{"SshTerminal"}},
			{`sftp_request{}`, "web SSH SFTP is", []string{"SshTerminal"}},
			{`tunnel_mutation{}`, "web tunnels are", []string{"Tunnels"}},
		} {
			if len(open) > 0 && slices.Contains(c.gates, open[0]) {
				like(t, v.Ask("desk", `agent_request{%s}`, c.request), `agent_response{}`)
			} else {
				v.Refused(c.refusal+" disabled in desktop Remote settings", "desk", `agent_request{%s}`, c.request)
			}
		}
		like(t, v.Ask("desk", `agent_request{git_request{action:"status"}}`), `agent_response{}`)
	}
}

func TestRelayedRequestNeedsTheGateOfItsTerminalSession(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	desk.Serve(acceptAll)
	desk.Send(`terminal_event{kind:"created" session{id:"near"}}`)
	desk.Send(`terminal_event{kind:"created" session{id:"far" kind:"ssh"}}`)
	const request = `agent_request{terminal_request{action:%q session_id:" %s "}}`
	for _, c := range []struct{ gate, open, shut string }{{"Terminal", "near", "far"}, {"SshTerminal", "far", "near"}} {
		desk.Open(c.gate)
		for _, action := range []string{"attach", "detach", "snapshot", "input", "resize", "rename", "close"} {
			like(t, v.Ask("desk", request, action, c.open), `agent_response{}`)
			v.Refused(terminalShut, "desk", request, action, c.shut)
		}
	}
}

func TestOnlyTheAgentsOwnSyncMovesAGate(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	const push, shut, open = `agent_request{git_request{action:"push"}}`, "web git is disabled in desktop Remote settings", `{"remote":{"enableWebGit":true}}`

	id := v.Send("desk", `agent_request{settings_update{settings_json:%q}}`, open)
	desk.Answer(desk.Expect(`settings_update{}`), `settings_get_resp{settings_json:%q}`, open)
	v.Reply(id)
	desk.Send(`settings_sync{settings_json:%q}`, `{"remote":{"enableWebGit":"true"}}`)
	v.Refused(shut, "desk", push)

	desk.Open("Git")
	desk.Send(`settings_sync{settings_json:%q}`, `{"theme":"dark"}`)
	g.Agent("desk").Serve(acceptAll)
	like(t, v.Ask("desk", push), `agent_response{}`)
}

func TestRefusedRequestNeverReachesTheAgent(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	desk.Open("Terminal", "SshTerminal", "Git", "Tunnels")
	desk.Expect(`ping{}`)

	for _, arm := range []string{
		"chat_command", "ping", "upload_readable_files", "import_directory", "history_share_resolve",
		"chat_ingress_ack", "tunnel_state", "tunnel_frame", "workspace_watch",
	} {
		v.Refused("unsupported agent_request payload", "desk", `agent_request{%s{}}`, arm)
	}
	for request, refusal := range map[string]string{
		``:                                       "agent_request payload is required",
		`git_request{action:"gc"}`:               `unsupported git_request action "gc"`,
		`terminal_request{action:"exec"}`:        `unsupported terminal_request action "exec"`,
		`managed_process_request{action:"stop"}`: "process_id is required",
		`chat_file_open{conversation_id:"c" workdir:"/w" path:"p" source:"relative" column:1}`:                                    "linked file location is invalid",
		`workspace_root_grants{action:"apply" project_id:"p" project_path:"/p" grants{alias:"a" display_path:"/d" access:"all"}}`: "workspace root grant access is invalid",
		`checkpoint{action:"rewind" conversation_id:"c" turn_seq:1 expected{key:"k"}}`:                                            "checkpoint expected entry is invalid",
	} {
		v.Refused(refusal, "desk", `agent_request{%s}`, request)
	}

	// Two arms in one envelope: the policy would judge the last, and some decoder might run the first.
	forbidden, err := proto.Marshal(parse[*pb.GatewayEnvelope](t, `import_directory{}`))
	must(t, err)
	allowed, err := proto.Marshal(parse[*pb.GatewayEnvelope](t, `fs_roots{}`))
	must(t, err)
	frame, err := proto.Marshal(&pb.WebClientFrame{RequestId: "both", AgentId: "desk"})
	must(t, err)
	v.WriteRaw(websocket.BinaryMessage, protowire.AppendBytes(protowire.AppendTag(frame, 3, protowire.BytesType), append(forbidden, allowed...)))
	like(t, v.Reply("both"), `local_error{message:"agent_request must have exactly one payload"}`)

	desk.None(v, ``)
}

func TestHistoryPagesAreBroughtIntoRange(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	for asked, want := range map[string]string{`page:-1 cwd:"/w"`: `page:1 page_size:80 cwd:"/w"`, `page:3 page_size:201`: `page:3 page_size:200`} {
		v.Send("desk", `agent_request{history_list{%s}}`, asked)
		like(t, desk.Expect(`history_list{}`).GetHistoryList(), "%s", want)
	}
}

func TestUnansweredRequestFailsAndIsNotHeld(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.RequestTimeout = 50 * time.Millisecond }))
	v := g.Viewer()
	v.Refused("agent offline", "desk", `agent_request{provider_list{}}`)
	desk := g.Agent("desk")
	v.Refused("request timed out", "desk", `agent_request{fs_roots{}}`)
	desk.Drop()
	desk.AwaitEnd()
	desk.none(`envelope{provider_list{}}`)
}
