package agent_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
)

func (g *gateway) question(runID string) (conversation string, call event) {
	g.t.Helper()
	asks := func(e event) bool { return e.Arguments["__askUserQuestionDeadlineAt"] != nil }
	run := g.awaitRun(runID, "to ask", func(r *runView) bool { return slices.ContainsFunc(r.events, asks) })
	return run.conversation, run.events[slices.IndexFunc(run.events, asks)]
}

func TestAnEnginesFormIsAskedAsQuestionsAndAnsweredOnce(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	g.submit("r", "", `form {"type":"object","required":["where","copies"],"properties":{
		"where":{"type":"string","title":"Target","description":"Where to?","default":"s","oneOf":[{"const":"s","title":"Staging"},{"const":"p","title":"Live"}]},
		"copies":{"type":"integer"},
		"also":{"type":"array","items":{"type":"string","enum":["docs","tests"]}},
		"dry":{"type":"boolean"},
		"note":{"type":"string"}}}`)
	conversation, call := g.question("r")
	first, _ := json.Marshal(call.Arguments["questions"].([]any)[0])
	equal(t, call.Name+string(first), `AskUserQuestion{"closed":true,"header":"Target","id":"where","options":[{"label":"Staging","recommended":true},{"label":"Live"}],"prompt":"Before I go on\nWhere to?"}`)

	answer := func(runID, answers string) string {
		return g.act(conversation, "tool_answer", call.ID, fmt.Sprintf(`run_id:%q request_json:%q`, runID, answers)).GetErrorCode()
	}
	const all = `[{"questionId":"where","selectedLabel":"Live"},{"questionId":"copies","selectedLabel":"3","custom":true},
		{"questionId":"also","selectedLabel":"docs"},{"questionId":"also","selectedLabel":"tests"},{"questionId":"dry","selectedLabel":"No"}]`
	equal(t, g.decide(conversation, call.ID, "approve").GetErrorCode(), "not_found")
	equal(t, []string{answer("r", `[]`), answer("an earlier run", all), answer("r", all), answer("r", all)}, []string{"invalid_payload", "not_found", "", "not_found"})
	equal(t, g.ends("r", "completed").text, `{"action":"accept","content":{"also":["docs","tests"],"copies":3,"dry":false,"where":"p"}}`)
	history := g.request(`history_get{conversation_id:%q}`, conversation).GetHistoryGetResp().GetMessagesJson()
	contains(t, history, `"kind":"ask_user_question"`, true)
	contains(t, history, "__askUser", false)
}

func TestAFormThatCannotBeShownIsRefusedAndAnOpenOneCanBeStopped(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	g.submit("odd", "", `form {"properties":{"x":{"type":"object"}}}`)
	contains(t, g.ends("odd", "failed").terminal.GetErrorMessage(), "cannot be shown", true)

	g.submit("consent", "", `form {"properties":{}}`)
	conversation, call := g.question("consent")
	g.act(conversation, "tool_answer", call.ID, `request_json:'[{"questionId":"consent","selectedLabel":"No"}]'`)
	equal(t, g.ends("consent", "completed").text, `{"action":"decline"}`)

	g.submit("stopped", "", `form {"properties":{}}`)
	conversation, _ = g.question("stopped")
	g.cancel("stopped", conversation)
	g.ends("stopped", "cancelled")
	equal(t, g.history(conversation)[2], "stopped toolResult: The run ended before this was answered.")
}

func TestAnApprovalMeantForAnEarlierRunSettlesNothing(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	g.submit("second", "", ask("1", "rm -r build"))
	conversation, _ := g.approval("second", 0)
	equal(t, g.act(conversation, "tool_approval", "1", `run_id:"first" request_json:'{"decision":"approve"}'`).GetErrorCode(), "not_found")
	equal(t, g.act(conversation, "tool_approval", "1", `run_id:"second" request_json:'{"decision":"deny"}'`).GetAccepted(), true)
	equal(t, g.ends("second", "completed").text, "[reject_once]")
}
