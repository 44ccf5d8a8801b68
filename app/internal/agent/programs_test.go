package agent_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/proto/pb"
)

type object = map[string]any

func said(role, text string) object {
	return object{"sessionUpdate": role + "_message_chunk", "content": object{"type": "text", "text": text}}
}

func (m *machine) keepSessions(sessions ...object) {
	encoded, _ := json.Marshal(sessions)
	writeFile(m.t, m.in(acptest.SessionsFile), string(encoded))
}

func (g *gateway) sessions() (ids []string) {
	g.t.Helper()
	for _, session := range g.request(`engine_request{action:"sessions" refresh:true}`).GetEngineResponse().GetSessions() {
		ids = append(ids, session.GetId())
	}
	return ids
}

// spoken is history without its run ids.
func (g *gateway) spoken(conversation string) (lines []string) {
	for _, line := range g.history(conversation) {
		_, rest, _ := strings.Cut(line, " ")
		lines = append(lines, rest)
	}
	return lines
}

func TestSessionFromTheDeskOpensGoesOnAndCatchesUp(t *testing.T) {
	g, m := setUp(t, acptest.Keeps, acptest.Loads, acptest.Broken)
	m.start()
	updates := []object{
		said("user", "fix "), said("user", "it"),
		{"sessionUpdate": "tool_call", "toolCallId": "1", "title": "ls", "kind": "execute", "status": "completed", "rawOutput": "a.go"},
		said("agent", "Fixed."),
	}
	desk := object{"sessionId": "desk", "cwd": m.config.Roots[0], "title": "A fix", "updatedAt": "2020-01-02T03:04:05Z", "updates": updates}
	m.keepSessions(desk, object{"sessionId": "outside", "cwd": t.TempDir()}, object{"sessionId": "private", "cwd": m.config.DataDir}, object{"sessionId": "nowhere"})
	writeFile(t, m.in("desk"), "at the desk\n")
	open := func(id string) *pb.AgentEnvelope {
		return g.request(`engine_request{action:"open_session" provider_id:"acp-keeps" session_id:%q}`, id)
	}
	g.chat("own", "", "say hi")
	equal(t, g.sessions(), []string{"desk"})
	contains(t, fmt.Sprint(g.request(`engine_request{action:"sessions"}`).GetEngineResponse().GetProblems()), "no licence found", true)
	refusedWith(t, open("outside"), 404, "no longer lists")

	opened := open("desk").GetEngineResponse().GetConversation()
	id := opened.GetId()
	equal(t, []string{opened.GetTitle(), open("desk").GetEngineResponse().GetConversation().GetId()}, []string{"A fix", id})
	before := []string{"user: fix it", "assistant: Bash", "toolResult: a.go", "assistant: Fixed."}
	equal(t, g.spoken(id), before)
	equal(t, g.sessions(), nil)
	equal(t, g.chat("phone", id, "recall").text, "at the desk\n")

	desk["updatedAt"] = time.Now().Add(time.Minute).Format(time.RFC3339)
	desk["updates"] = append(updates, said("user", "recall"), said("agent", "x"), said("user", "back again"), said("agent", "Welcome."))
	m.keepSessions(desk)
	equal(t, g.sessions(), []string{"desk"})
	equal(t, open("desk").GetEngineResponse().GetConversation().GetId(), id)
	equal(t, g.spoken(id), append(before, "user: recall", "assistant: at the desk\n", "user: back again", "assistant: Welcome."))

	g.request(`history_delete{conversation_id:%q}`, id)
	equal(t, g.sessions(), nil)
}

func TestModeHoldsFromItsPromptOn(t *testing.T) {
	for _, mode := range []acptest.Mode{acptest.Keeps, acptest.Configures} {
		t.Run(string(mode), func(t *testing.T) {
			g, m := setUp(t, mode)
			stop := m.start()
			offer := g.request(`engine_request{action:"describe" provider_id:"acp-%s"}`, mode).GetEngineResponse()
			equal(t, []string{offer.GetCommands()[0].GetDescription(), offer.GetModes()[1].GetName(), offer.GetDefaultMode()}, []string{"Look for bugs", "Plan", "ask"})
			equal(t, g.sessions(), nil)

			g.submit("1", "", "recall", `engine_mode:"plan"`)
			run := g.ends("1", "completed")
			id := run.conversation
			current := func() string {
				return g.request(`history_get{conversation_id:%q}`, id).GetHistoryGetResp().GetConversation().GetEngineMode()
			}
			equal(t, run.text, "mode: plan\n")
			m.restart(g, stop)
			equal(t, g.chat("2", id, "recall").text, "mode: plan\nheard: recall\nmode: plan\n")
			g.chat("3", id, `update {"sessionUpdate":"current_mode_update","currentModeId":"ask"}`)
			equal(t, current(), "ask")

			g.submit("4", id, "say ran", `engine_mode:"gone"`)
			contains(t, g.ends("4", "failed").terminal.GetErrorMessage(), `has no mode "gone"`, true)
			equal(t, current(), "ask")
		})
	}
}

func TestSlashCommandGoesAloneAndLosesNothing(t *testing.T) {
	g, m := setUp(t, acptest.Keeps)
	m.start()
	g.memory("write", `{"slug":"tea","body":"Likes oolong"}`)
	first := g.chat("1", "", "say apples")
	branch := g.request(`history_branch{conversation_id:%q base_message_ref{%v}}`, first.conversation, first.events[0].MessageRef)
	id := branch.GetHistoryBranchResp().GetConversation().GetId()
	contains(t, g.chat("2", id, "/review now; blocks").text, `"prompt":[{"text":"/review now`, true)
	told := g.chat("3", id, "/tmp is full; blocks").text
	contains(t, told, "apples", true)
	contains(t, told, "oolong", true)
}

func TestPlanAndContextUseAreKeptWithTheTurn(t *testing.T) {
	g, m := setUp(t, acptest.Forgetful)
	m.start()
	plan := `update {"sessionUpdate":"plan","entries":[{"content":"Read","priority":"high","status":"%s"}]};`
	run := g.chat("1", "", fmt.Sprintf(plan+"say Done;"+plan, "pending", "completed")+`update {"sessionUpdate":"usage_update","used":50,"size":200}`)
	messages := g.request(`history_get{conversation_id:%q}`, run.conversation).GetHistoryGetResp().GetMessagesJson()
	equal(t, strings.Count(messages, `"name":"Plan"`), 1)
	contains(t, messages, `{"entries":[{"content":"Read","status":"completed"}]}`, true)
	contains(t, messages, `"contextUsed":50,"contextSize":200`, true)
}

func TestEngineTestGivesTheRealError(t *testing.T) {
	g, m := setUp(t, acptest.Keeps, acptest.SignedOut)
	m.start()
	g.addEndpoint()() // the scripted model takes the test's prompt for a gate
	test := func(provider, model string) *pb.AgentEnvelope {
		return g.request(`engine_request{action:"test" provider_id:%q model:%q}`, provider, model)
	}
	equal(t, []bool{test("acp-keeps", "default").GetEngineResponse() != nil, test("local", "scripted").GetEngineResponse() != nil}, []bool{true, true})
	refusedWith(t, test("acp-signed-out", "default"), 502, "run /login first")
	broke := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no credit", http.StatusPaymentRequired) }))
	defer broke.Close()
	g.update(`{"customProviders":[` + provider(broke.URL) + `]}`)
	refusedWith(t, test("local", "scripted"), 502, "no credit")
}

func TestDefinedCommandNeedsTheTerminalsGate(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	_, command, _ := strings.Cut(acptest.Command("", acptest.Forgetful), "=")
	define := func(name, command string) *pb.AgentEnvelope {
		return g.request(`engine_request{action:"define" definition{name:%q command:%q}}`, name, command)
	}
	settings := func() string { return g.request(`settings_get{}`).GetSettingsGetResp().GetSettingsJson() }
	const mine = `selected_model{custom_provider_id:"acp-mine" model:"default"}`
	m.config.Allow = "terminal"
	stop := m.start()
	refusedWith(t, define("Mine", "/no/such/program"), 400, "no such file")
	refusedWith(t, define("Mine", command+" | tee"), 400, "no shell runs it")
	refusedWith(t, define("LOADS", command), 400, "--engine of that name")
	define("Mine", command)
	g.submit("1", "", "say hi", mine)
	g.ends("1", "completed")
	contains(t, settings(), "scripted-acp-agent", false)

	m.config.Allow = "git"
	stop = m.restart(g, stop)
	for _, action := range []string{"define", "undefine", "definitions"} {
		refusedWith(t, g.request(`engine_request{action:%q definition{name:"Mine" command:%q}}`, action, command), 403, "terminal is disabled")
	}
	g.update(fmt.Sprintf(`{"customProviders":[{"id":"acp-mine","engine":"acp","command":%q}]}`, command))
	g.submit("2", "", "say hi", mine)
	contains(t, g.control("2", "failed").GetMessage(), "no provider", true)

	m.config.Allow = "all"
	m.restart(g, stop)
	contains(t, settings(), "acp-mine", true)
	g.request(`engine_request{action:"undefine" definition{name:"mine"}}`)
	contains(t, settings(), "acp-mine", false)
}
