package agent_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestSearchFindsPromptsAnswersAndTitles(t *testing.T) {
	g, m := setUp(t, acptest.Forgetful)
	m.start()
	g.chat("a", "", "say "+strings.Repeat("无关的话。", 9)+"数据库连接池已经修好")
	g.request(`history_rename{conversation_id:%q title:"Quarterly report"}`, g.chat("b", "", "count 3").conversation)
	found := func(query string) (lines []string) {
		for _, hit := range g.request(`history_search{query:%q}`, query).GetHistorySearchResp().GetHits() {
			lines = append(lines, fmt.Sprintf("%.3s|%.22s", hit.GetConversation().GetTitle(), hit.GetSnippet()))
		}
		return lines
	}
	equal(t, found("连接"), []string{"say|…的话。无关的话。无关的话。数据库连接池已经"})
	equal(t, found(" QUARTER\n"), []string{"Qua|"})
	equal(t, found("2 1"), []string{"Qua|count 3 1 2 3"})
	refusedWith(t, g.request(`history_search{query:%q}`, strings.Repeat("字", 201)), 413, "200 characters")
}

func TestBranchKeepsTheTurnsUpToItsRefAndGoesItsOwnWay(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	m.start()
	first := g.chat("1", "", "say one")
	id := first.conversation
	g.submit("2", id, "say two; hang")
	branchAt := func(run runView) *pb.AgentEnvelope {
		return g.request(`history_branch{conversation_id:%q base_message_ref{%v}}`, id, run.events[0].MessageRef)
	}
	refusedWith(t, branchAt(g.says("2", "two")), 409, "no answer yet")

	branch := branchAt(first).GetHistoryBranchResp().GetConversation()
	equal(t, []any{branch.GetTitle(), branch.GetMessageCount()}, []any{"say one (branch)", int32(2)})
	equal(t, len(g.history(id)), 4)
	g.request(`history_delete{conversation_id:%q}`, id)
	told := g.chat("3", branch.GetId(), "recall").text
	contains(t, told, "<user>\nsay one", true)
	contains(t, told, "two", false)
	equal(t, len(g.history(branch.GetId())), 4)
}

func TestShareIsRedactedWholeAndEndsForGood(t *testing.T) {
	g, m := setUp(t, acptest.Forgetful)
	stop := m.start()
	id := g.chat("1", "", "say Hello").conversation
	g.request(`history_rename{conversation_id:%q title:"Mine"}`, id)
	// The prompts are public, so they spell the secret with an escape that only the engine resolves.
	const secret = `\u0053ECRET`
	g.submit("2", id, strings.ReplaceAll(`update {"sessionUpdate":"tool_call","toolCallId":"@","title":"@","status":"completed","rawInput":{"q":"@"},"rawOutput":"@"};`+
		`update {"sessionUpdate":"tool_call","toolCallId":"2","title":"t","kind":"execute","rawInput":{"command":"@"}};`+
		`update {"sessionUpdate":"plan","entries":[{"content":"@","priority":"high","status":"pending"}]}`, "@", secret))
	g.ends("2", "completed")
	set := func(fields string) *pb.HistoryShareStatus {
		return g.request(`history_share_set{conversation_id:%q %s}`, id, fields).GetHistoryShareSetResp().GetShare()
	}
	resolve := func(token string) *pb.AgentEnvelope { return g.request(`history_share_resolve{token:%q}`, token) }

	token := set("enabled:true").GetToken()
	equal(t, regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(token), true)
	contains(t, resolve(token).String(), "SECRET", true)
	equal(t, set("enabled:true redact_tool_content:true").GetToken(), token)
	m.restart(g, stop)
	equal(t, set("enabled:true").GetRedactToolContent(), true)
	public := resolve(token)
	for part, want := range map[string]bool{"SECRET": false, m.config.Roots[0]: false, "arguments": false, "Hello": true, "Bash": true, "redacted_tool_content": true} {
		contains(t, public.String(), part, want)
	}
	equal(t, strings.Count(public.GetHistoryShareResolveResp().GetMessagesJson(), `"redacted":true`), 3)
	contains(t, g.request(`memory_manage{command:"history_shared_list"}`).GetMemoryManageResp().GetResultJson(), `"is_shared":true`, true)

	equal(t, set("enabled:false").GetToken(), "")
	again := set("enabled:true").GetToken()
	refusedWith(t, resolve(token), 404, "share not found")
	g.request(`history_delete{conversation_id:%q}`, id)
	refusedWith(t, resolve(again), 404, "share not found")
}
