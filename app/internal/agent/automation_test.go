package agent_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/domain/history"
	"github.com/patchbay/patchbay/domain/schedule"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

func (g *gateway) memory(command, args string) *pb.AgentEnvelope {
	return g.request(`memory_manage{command:"memory_%s" args_json:%q}`, command, args)
}

func (g *gateway) skills(payload string) *pb.AgentEnvelope {
	return g.request(`skill_manage{payload_json:%q}`, payload)
}

func TestSkillsAndMemoryReachBothKindsOfEngine(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	stop := m.start()
	g.addEndpoint()
	writeFile(t, m.in("shop/x"), "")
	writeFile(t, filepath.Join(m.config.DataDir, "skills/dropped/SKILL.md"), "---\ndescription: By hand\n---\nUse tabs.")
	g.skills(`{"action":"create","name":"release notes","description":"For a release","body":"List the fixes."}`)
	g.memory("write", `{"slug":"tea","body":"Likes oolong"}`)
	g.memory("write", fmt.Sprintf(`{"slug":"db","scope":"project","workdir":%q,"body":"Uses Postgres"}`, m.in("shop")))
	refusedWith(t, g.memory("write", `{"slug":"tea","body":"Other"}`), 409, "already a memory")
	refusedWith(t, g.memory("write", `{"slug":"x","scope":"project","workdir":"/","body":"b"}`), 400, "cannot work in")
	refusedWith(t, g.skills(`{"action":"create","name":"Dropped","description":"d","body":"b"}`), 409, "already a skill")
	refusedWith(t, g.request(`skill_text_read{path:"../agent.db"}`), 404, "no such")
	equal(t, g.request(`skill_text_read{path:"dropped/SKILL.md" offset:1 length:1}`).GetSkillTextReadResp().GetContent(), "description: By hand\n")
	equal(t, g.request(`skill_metadata_read{path:"release-notes/SKILL.md"}`).GetSkillMetadataReadResp().GetDescription(), "For a release")
	m.restart(g, stop)

	knows := func(told string) (known []string) {
		for _, fact := range []string{"tabs", "fixes", "oolong", "sencha", "Postgres", "disregard"} {
			if strings.Contains(told, fact) {
				known = append(known, fact)
			}
		}
		return known
	}
	g.submit("plain", "", "recall", `selected_model{custom_provider_id:"local" model:"scripted"}`, fmt.Sprintf("workdir:%q", m.in("shop")))
	equal(t, knows(g.ends("plain", "completed").text), []string{"tabs", "fixes", "oolong", "Postgres"})
	first := g.chat("1", "", "blocks")
	equal(t, knows(first.text), []string{"tabs", "fixes", "oolong"})
	equal(t, knows(g.chat("2", first.conversation, "blocks").text), nil)

	g.update(`{"skills":{"enabled":true,"selected":["dropped"]}}`)
	g.memory("update", `{"slug":"tea","body":"Likes sencha"}`)
	equal(t, knows(g.chat("3", first.conversation, "blocks").text), []string{"tabs", "sencha", "disregard"})
	g.memory("delete", `{"slug":"tea"}`)
	g.skills(`{"action":"delete","name":"dropped"}`)
	equal(t, knows(g.chat("4", first.conversation, "blocks").text), []string{"disregard"})
}

func (g *gateway) cron(action, taskID, args string) *pb.AgentEnvelope {
	return g.request(`cron_manage{action:%q task_id:%q task_json:%q}`, action, taskID, args)
}

func cronResult[T any](g *gateway, reply *pb.AgentEnvelope) (result T) {
	g.t.Helper()
	if err := json.Unmarshal([]byte(reply.GetCronManageResp().GetResultJson()), &result); err != nil {
		g.t.Fatalf("got %v", reply)
	}
	return result
}

func (g *gateway) applyCron(op string, args ...any) *pb.AgentEnvelope {
	table := cronResult[struct{ Cron schedule.Table }](g, g.cron("snapshot", "", "")).Cron
	return g.cron("cron_apply", "", fmt.Sprintf(`{"baseRevision":%d,"ops":[%s]}`, table.Revision, fmt.Sprintf(op, args...)))
}

func (g *gateway) addTask(fields string) string {
	tasks := cronResult[struct{ Cron schedule.Table }](g, g.applyCron(`{"op":"create","item":{"name":"Task",%s}}`, fields)).Cron.Tasks
	return tasks[len(tasks)-1].ID
}

func (g *gateway) results(taskID string) []schedule.Result {
	return cronResult[struct{ Runs []schedule.Result }](g, g.cron("list_runs", taskID, "")).Runs
}

// result waits for a task's nth run, from 1, to end.
func (g *gateway) result(taskID string, n int) (result schedule.Result) {
	g.t.Helper()
	eventually(g.t, "a result", func() bool {
		if results := g.results(taskID); len(results) >= n {
			result = results[len(results)-n]
		}
		return result.FinishedMs != 0
	})
	return result
}

func TestPromptTaskStartsARunOnScheduleAndNeverOverlapsItself(t *testing.T) {
	g, m := setUp(t, acptest.Forgetful)
	kill := m.spawn()
	slow := g.addTask(`"type":"prompt","cron":"* * * * * *","prompt":"say busy; hang"`)
	quick := g.addTask(`"type":"prompt","cron":"* * * * * *","timeZone":"Asia/Shanghai","prompt":"say All well."`)
	result := g.result(quick, 2)
	equal(t, []any{result.Success, result.Output}, []any{true, "All well."})
	equal(t, g.spoken(result.ConversationID), []string{"user: say All well.", "assistant: All well."})
	g.awaitEnvelope("a push", func(e *pb.AgentEnvelope) bool {
		return strings.Contains(e.GetSettingsSync().GetSettingsJson(), `"success":true`)
	})
	equal(t, len(g.results(slow)), 1)
	refusedWith(t, g.cron("run_now", slow, ""), 409, "still running")
	contains(t, g.cron("cron_apply", "", `{"ops":[]}`).GetCronManageResp().GetResultJson(), `"status":"conflict"`, true)

	m.restart(g, kill)
	contains(t, g.result(slow, 1).Error, "the agent stopped", true)
	eventually(t, "the next run", func() bool { return len(g.results(slow)) == 2 })
}

func TestCommandTaskNeedsTheTerminalsGate(t *testing.T) {
	g, m := setUp(t)
	m.config.Allow = "terminal"
	stop := m.start()
	const yearly = `"type":"bash","cron":"0 0 1 1 *",`
	failing := g.addTask(yearly + `"script":"pwd\r\nexit 3"`)
	endless := g.addTask(yearly + `"script":"/bin/sleep 60","timeoutSeconds":1`)
	g.cron("run_now", failing, "")
	g.cron("run_now", endless, "")
	result := g.result(failing, 1)
	equal(t, []string{result.Output, result.Error}, []string{m.config.Roots[0] + "\n", "the command exited with code 3"})
	contains(t, g.result(endless, 1).Error, "limit of 1 s", true)
	refusedWith(t, g.applyCron(`{"op":"update","id":%q,"patch":{"timeZone":"Mars/Base"}}`, failing), 400, "not a time zone")
	refusedWith(t, g.applyCron(`{"op":"update","id":%q,"patch":{"type":"http"}}`, failing), 501, "prompt or bash")
	often := g.addTask(`"type":"bash","cron":"* * * * * *","script":"true"`)

	m.config.Allow = ""
	m.restart(g, stop)
	contains(t, g.result(often, len(g.results(often))+1).Error, "--allow terminal", true)
	refusedWith(t, g.cron("run_now", failing, ""), 403, "--allow terminal")
	refusedWith(t, g.applyCron(`{"op":"create","item":{"name":"n",%s"script":"true"}}`, yearly), 403, "--allow terminal")
	refusedWith(t, g.applyCron(`{"op":"update","id":%q,"patch":{"script":"other","enabled":false}}`, failing), 403, "--allow terminal")
	off := g.applyCron(`{"op":"update","id":%q,"patch":{"enabled":false}},{"op":"delete","id":%q},{"op":"reorder","ids":[%[1]q]}`, often, endless)
	tasks := cronResult[struct{ Cron schedule.Table }](g, off).Cron.Tasks
	equal(t, []any{len(tasks), tasks[0].ID, tasks[0].Enabled}, []any{2, often, false})
	equal(t, g.cron("clear_runs", failing, "").GetCronManageResp().GetResultJson(), `{"clearedCount":1}`)
}

func TestScheduledRunsDoNotPileUpForAnAbsentGateway(t *testing.T) {
	g, m := setUp(t, acptest.Forgetful)
	store, backlog := memory.NewAgentStore(), ports.HistoryChange{}
	for i := range 500 {
		backlog.Runs = append(backlog.Runs, history.Run{ID: fmt.Sprint(i), ConversationID: "c", Phase: history.Ended, Outcome: transcript.Outcome{State: transcript.Completed}})
	}
	equal(t, store.Commit(t.Context(), backlog), nil)
	g.with(func() { g.deaf = true })
	m.start(fx.Decorate(func() ports.HistoryStore { return store }))
	task := g.addTask(`"type":"prompt","cron":"@yearly","prompt":"say hi"`)
	g.cron("run_now", task, "")
	contains(t, g.result(task, 1).Error, "500 runs", true)
}
