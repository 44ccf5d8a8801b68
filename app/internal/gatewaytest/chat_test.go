package gatewaytest

import (
	"testing"
	"time"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

// chatThrough takes one prompt from a browser to its end.
func chatThrough(t *testing.T, g *gateway) {
	t.Helper()
	desk, sender, watcher := g.Agent("desk"), g.Viewer(), g.Viewer()
	like(t, watcher.Subscribe("desk", "c", 0, ""), `latest_seq:0 reset:false`)
	like(t, sender.Ask("desk", `chat_prepare{}`), `status{agent_id:"desk" online:true}`)
	accepted := like(t, sender.Ask("desk", submitCommand, "c", "k"), `agent_id:"desk" chat_accepted{conversation_id:"c" accepted_seq:1}`)

	r := desk.Run(accepted.GetChatAccepted().RunId, "c")
	desk.Expect(`request_id:%q chat_command{type:"chat.submit" request{message:"hi" client_request_id:"k"}}`, r.RunID)
	r.Control("delivered")
	r.Control("started")
	r.Stored(delta(`{"type":"user_message","message":"hi","message_id":"m"}`), token("Hel"), token("lo"))
	r.Finish("completed", `["Hello"]`)

	watcher.Event(1, `{"type":"user_message","conversation_id":"c","run_id":%q,"message":"hi","client_request_id":"k"}`, r.RunID)
	watcher.Event(2, `{"type":"run_started","client_request_id":"k"}`)
	watcher.Event(3, `{"type":"user_message","message_id":"m"}`)
	watcher.Event(4, `{"type":"token","text":"Hel"}`)
	watcher.Event(5, `{"type":"token","text":"lo"}`)
	watcher.Event(6, `{"type":"run_content_snapshot","entries_json":"[\"Hello\"]","content_complete":true}`)
	watcher.Event(7, `{"type":"run_finished","status":"completed"}`)
	for _, activity := range []string{`running:true state:"queued" client_request_id:"k"`, `running:true state:"running"`, `running:false run_id:""`} {
		like(t, sender.Await(`chat_activity{}`), `agent_id:"desk" chat_activity{conversation_id:"c" %s}`, activity)
	}
	sender.None(`chat_event{}`)
}

func TestPromptRunsToItsEndForEveryWatcher(t *testing.T) {
	t.Parallel()
	chatThrough(t, startGateway(t))
}

func TestPrepareSaysWhyAnAgentCannotChat(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	v := g.Viewer()
	v.Refused("agent offline", "desk", `chat_prepare{}`)
	v.Refused("agent offline", "desk", submitCommand, "c", "k")

	g.DialAgent("legacy", gatewayToken, "").Admitted()
	like(t, v.Ask("legacy", `chat_prepare{}`), `status{runtime_state:"protocol_incompatible"}`)
	v.Refused("desktop chat protocol is incompatible; update LiveAgent desktop", "legacy", submitCommand, "c", "k")

	g.Agent("desk").Serve(func(*pb.GatewayEnvelope) *pb.AgentEnvelope {
		return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_Error{Error: &pb.ErrorResponse{}}}
	})
	v.Refused("desktop agent returned an invalid chat runtime probe response", "desk", `chat_prepare{}`)
}

func TestPromptForAnAgentThatDoesNotWakeIsNotAccepted(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.ChatPrepareTimeout = 50 * time.Millisecond }))
	desk, v := g.Agent("desk"), g.Viewer()
	desk.Serve(nil)
	v.Refused("request timed out", "desk", `chat_prepare{}`)
	v.Refused("request timed out", "desk", submitCommand, "c", "k")
	like(t, v.Subscribe("desk", "c", 0, ""), `latest_seq:0`)
	desk.None(v, `chat_command{}`)
}

func TestCommandIsCheckedAndReachesTheAgentNormalised(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	for command, refusal := range map[string]string{
		`type:"chat.shout"`:                                 "unsupported chat command",
		`type:"chat.edit_resend"`:                           "base_message_ref is required",
		`type:"chat.submit" request{selected_model{}}`:      "selected_model.custom_provider_id is required",
		`type:"chat.submit"`:                                "client_request_id is required",
		`type:"chat.submit" request{client_request_id:"k"}`: "message is required",
		`type:"chat.cancel"`:                                "conversation_id is required",
	} {
		v.Refused(refusal, "desk", `chat_command{%s}`, command)
	}

	const kept = `conversation_id:"c" client_request_id:"k" workdir:"/w" command_safety_mode:"ask"
		selected_model{custom_provider_id:"p" model:"m" provider_type:"codex"}
		uploaded_files{relative_path:"a.txt" absolute_path:"/w/a.txt" file_name:"a.txt" kind:"text" size_bytes:3}`
	const controls = `thinking_enabled:true native_web_search_enabled:true plan_mode_enabled:true`
	v.Send("desk", `chat_command{type:"chat.submit" request{%s uploaded_files{file_name:"pathless"}
		message:" hi " execution_mode:"odd" queue_policy:"odd" runtime_controls{%s reasoning:"odd"}}}`, kept, controls)
	like(t, desk.Expect(`chat_command{}`), `chat_command{request{%s
		message:"hi" execution_mode:"text" queue_policy:"auto" runtime_controls{%s reasoning:"high"}}}`, kept, controls)
}

func TestEditResendRebasesTheTranscript(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	v.Subscribe("desk", "c", 0, "")
	const edit = `chat_command{type:"chat.edit_resend" request{conversation_id:"c" client_request_id:"k" message:"again"}
		base_message_ref{segment_index:1 message_index:2 segment_id:"s" message_id:"m" role:"user" content_hash:"h"}}`
	like(t, v.Ask("desk", edit), `chat_accepted{accepted_seq:2}`)
	desk.Expect(edit)
	v.Event(1, `{"type":"rebased","reason":"edit_resend","base_message_ref":{"message_index":2,"message_id":"m"}}`)
	v.Event(2, `{"type":"user_message","message":"again","reason":"edit_resend"}`)
}

func TestRepeatedCommandRunsOnce(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, tabs := g.Agent("desk"), []*viewer{g.Viewer(), g.Viewer(), g.Viewer()}
	for _, v := range tabs {
		v.Send("desk", submitCommand, "c", "k")
	}
	run, originals := desk.Expect(`chat_command{}`).RequestId, 0
	for _, v := range tabs {
		if !like(t, v.Await(`chat_accepted{}`), `chat_accepted{run_id:%q accepted_seq:1}`, run).GetChatAccepted().Deduped {
			originals++
		}
	}
	equal(t, "receipts not marked as repeats", originals, 1)
	v := tabs[0]
	desk.None(v, `chat_command{}`)

	desk.Drop()
	v.Await(`status{online:false}`)
	like(t, v.Ask("desk", submitCommand, "another", "k"), `chat_accepted{run_id:%q conversation_id:"c" deduped:true}`, run)
	g.Agent("other")
	equal(t, "another agent shares the run", v.Submit("other", "c", "k") == run, false)
}

func TestOnlyItsSendersHearWhatBecameOfADraft(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, sender, bystander := g.Agent("desk"), g.Viewer(), g.Viewer()
	r := desk.Run(sender.Submit("desk", "", "k"), "named")
	r.Control("delivered")
	const update = `request_id:"" agent_id:"desk" chat_command_update{run_id:%q client_request_id:"k" conversation_id:"named" phase:%q}`
	sender.Await(update, r.RunID, "bound")
	r.Control("queued_in_gui")
	sender.Await(update, r.RunID, "queued_in_gui")

	events := like(t, bystander.Subscribe("desk", "named", 0, ""), `latest_seq:2`).EventsJson
	likeJSON(t, string(events[1]), `{"type":"run_queued"}`)
	bystander.None(`chat_command_update{}`)
	like(t, bystander.Ask("desk", submitCommand, "", "k"), `chat_accepted{conversation_id:"named" deduped:true}`)
	bystander.Await(update, r.RunID, "queued_in_gui")
}

func TestCancelReachesTheAgentAndEndsWithItsTerminal(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	v.Refused("agent offline", "away", cancelCommand, "c")
	like(t, v.Ask("desk", cancelCommand, "c"), `chat_cancelled{ok:true run_id:"" conversation_id:"c"}`)
	r := desk.Run("run", "c")
	r.Stored(token("so far"))
	like(t, v.Ask("desk", `chat_command{type:"chat.cancel" cancel{conversation_id:"c" run_id:"older"}}`), `chat_cancelled{ok:true run_id:""}`)
	desk.None(v, `chat_command{}`)

	v.Subscribe("desk", "c", 0, "")
	like(t, v.Ask("desk", cancelCommand, "c"), `chat_cancelled{ok:true run_id:"run" conversation_id:"c"}`)
	v.Await(`chat_activity{state:"cancelling"}`)
	desk.Expect(`request_id:"run" chat_command{type:"chat.cancel" cancel{conversation_id:"c"}}`)
	r.Finish("cancelled", `[]`)
	v.Event(3, `{"type":"run_content_snapshot"}`)
	lacks(t, v.Event(4, `{"type":"run_finished","status":"cancelled"}`), "cancel_timeout")
}

func TestRunThatNeverStartsTimesOutAndCanStillBeRevived(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) {
		c.ChatStartTimeout, c.ChatRenderStartTimeout = time.Millisecond, time.Millisecond
	}))
	desk, v := g.Agent("desk"), g.Viewer()
	v.Subscribe("desk", "c", 0, "")
	run := v.Submit("desk", "c", "k")
	v.Event(1, `{"type":"user_message"}`)
	v.Event(2, `{"type":"run_finished","status":"failed","error_code":"startup_timeout"}`)

	desk.Run(run, "c").Stored(token("late"))
	v.Event(3, `{"type":"run_started"}`)
	v.Event(4, `{"text":"late"}`)
}

func TestFailureBeforeTheStartShowsAtOnceWithItsCause(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, v := g.Agent("desk"), g.Viewer()
	for conversation, failure := range map[string]string{
		"control": `request_id:%q chat_control{type:"failed" error_code:"no_model" message:"Pick a model."}`,
		"report":  `runtime_status{finished_runs{run_id:%q state:"failed" error_code:"no_model" message:"Pick a model."}}`,
	} {
		v.Subscribe("desk", conversation, 0, "")
		desk.Send(failure, v.Submit("desk", conversation, conversation))
		v.Event(1, `{"type":"user_message"}`)
		v.Event(2, `{"type":"run_finished","status":"failed","error_code":"no_model","message":"Pick a model."}`)
	}
}
