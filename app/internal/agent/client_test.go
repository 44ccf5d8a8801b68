package agent_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/patchbay/patchbay/proto/pb"
)

// send takes an envelope's arm in protobuf's text format.
func (g *gateway) send(id, arm string, args ...any) {
	g.t.Helper()
	envelope := &pb.GatewayEnvelope{}
	if err := prototext.Unmarshal(fmt.Appendf(nil, arm, args...), envelope); err != nil {
		g.t.Fatal(err)
	}
	envelope.RequestId = id
	g.await("the agent", func() bool { return g.socket != nil })
	g.with(func() { g.push(envelope) })
}

func (g *gateway) request(arm string, args ...any) *pb.AgentEnvelope {
	g.t.Helper()
	id := rand.Text()
	g.send(id, arm, args...)
	return g.reply(id)
}

func (g *gateway) reply(id string) *pb.AgentEnvelope {
	g.t.Helper()
	return g.awaitEnvelope("a reply", func(e *pb.AgentEnvelope) bool { return e.GetRequestId() == id })
}

// submit sends a prompt. more holds further fields of its request.
func (g *gateway) submit(runID, conversation, script string, more ...string) {
	g.t.Helper()
	g.send(runID, `chat_command{type:"chat.submit" request{client_request_id:%q conversation_id:%q message:%q %s}}`,
		"key-"+runID, conversation, script, strings.Join(more, " "))
}

func (g *gateway) edit(runID, conversation, script string, ref *pb.ChatMessageRef) {
	g.t.Helper()
	g.send(runID, `chat_command{type:"chat.edit_resend" request{conversation_id:%q message:%q} base_message_ref{%v}}`, conversation, script, ref)
}

func (g *gateway) cancel(runID, conversation string) {
	g.t.Helper()
	g.send(runID, `chat_command{type:"chat.cancel" cancel{conversation_id:%q}}`, conversation)
}

// awaitRun returns a copy of the run once it meets a condition.
func (g *gateway) awaitRun(runID, what string, condition func(*runView) bool) (view runView) {
	g.t.Helper()
	g.await(runID+" "+what, func() bool {
		view = *g.run(runID)
		return condition(&view)
	})
	return view
}

func (g *gateway) says(runID, text string) runView {
	g.t.Helper()
	return g.awaitRun(runID, "to say "+text, func(r *runView) bool { return strings.Contains(r.text, text) })
}

func (g *gateway) ends(runID, state string) runView {
	g.t.Helper()
	run := g.awaitRun(runID, "to end", func(r *runView) bool { return r.terminal != nil })
	if run.terminal.GetState() != state {
		g.t.Fatalf("%s: got %s (%s), want %s", runID, run.terminal.GetState(), run.terminal.GetErrorMessage(), state)
	}
	return run
}

func (g *gateway) chat(runID, conversation, script string) runView {
	g.t.Helper()
	g.submit(runID, conversation, script)
	return g.ends(runID, "completed")
}

func (g *gateway) control(runID, step string) *pb.ChatControlEvent {
	g.t.Helper()
	return g.awaitEnvelope(runID+" to be "+step, func(e *pb.AgentEnvelope) bool {
		return e.GetRequestId() == runID && e.GetChatControl().GetType() == step
	}).GetChatControl()
}

// approval waits for a run's nth request for approval, from 0.
func (g *gateway) approval(runID string, n int) (conversation string, call event) {
	g.t.Helper()
	var pending []event
	run := g.awaitRun(runID, "to ask", func(r *runView) bool {
		pending = slices.DeleteFunc(slices.Clone(r.events), func(e event) bool { return e.Arguments["__toolApprovalPending"] != true })
		return len(pending) > n
	})
	return run.conversation, pending[n]
}

func (g *gateway) act(conversation, action, item string, more ...string) *pb.ChatQueueResponse {
	g.t.Helper()
	return g.request(`chat_queue{conversation_id:%q action:%q item_id:%q %s}`, conversation, action, item, strings.Join(more, " ")).GetChatQueueResp()
}

func (g *gateway) decide(conversation, callID, decision string) *pb.ChatQueueResponse {
	g.t.Helper()
	return g.act(conversation, "tool_approval", callID, fmt.Sprintf(`request_json:'{"decision":%q}'`, decision))
}

// history returns each message as "run role: text".
func (g *gateway) history(conversation string) []string {
	g.t.Helper()
	return g.messages(g.request(`history_get{conversation_id:%q}`, conversation).GetHistoryGetResp().GetMessagesJson())
}

func (g *gateway) messages(messagesJSON string) (lines []string) {
	g.t.Helper()
	var messages []struct {
		RunID, Role string
		Content     json.RawMessage
	}
	if err := json.Unmarshal([]byte(messagesJSON), &messages); err != nil {
		g.t.Fatal(err)
	}
	for _, m := range messages {
		var text string
		var blocks []struct{ Text, Name string }
		_, _ = json.Unmarshal(m.Content, &text), json.Unmarshal(m.Content, &blocks)
		for _, block := range blocks {
			text += block.Text + block.Name
		}
		lines = append(lines, m.RunID+" "+m.Role+": "+text)
	}
	return lines
}
