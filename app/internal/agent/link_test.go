package agent_test

import (
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/ports/porttest"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestAgentKeepsItsID(t *testing.T) {
	g, m := setUp(t)
	stop := func() {}
	var ids []string
	for _, given := range []string{"", "", "laptop", ""} {
		m.config.ID = given
		stop = m.restart(g, stop)
		equal(t, g.request(`ping{timestamp:7}`).GetPong().GetTimestamp(), 7)
		g.with(func() { ids = append(ids, g.hellos[len(g.hellos)-1].GetAgentId()) })
	}
	equal(t, ids, []string{ids[0], ids[0], "laptop", "laptop"})
	equal(t, regexp.MustCompile(`^agent-[0-9a-f-]{14}4[0-9a-f-]{21}$`).MatchString(ids[0]), true)
	equal(t, m.logged("agent_id="+ids[0]), true)
}

func TestBadConfigurationStopsTheStart(t *testing.T) {
	_, m := setUp(t)
	m.start()
	for want, spoil := range map[string]func(*app.AgentConfig){
		"--gateway":               func(c *app.AgentConfig) { c.GatewayURL = "example.test:8080" },
		"needs a token":           func(c *app.AgentConfig) { c.Token = " " },
		"--agent-id":              func(c *app.AgentConfig) { c.ID = "my laptop" },
		"--engine":                func(c *app.AgentConfig) { c.Engines = []string{"gemini"} },
		"no such folder":          func(c *app.AgentConfig) { c.Roots = []string{filepath.Join(c.DataDir, "..", "missing")} },
		"part of the data folder": func(c *app.AgentConfig) { c.Roots = []string{c.DataDir} },
		"another agent is using":  func(c *app.AgentConfig) { c.DataDir = m.config.DataDir },
	} {
		config := m.config
		config.DataDir = t.TempDir()
		spoil(&config)
		if err := newAgent(config, io.Discard).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRefusedStartLeavesTheDataFolderFree(t *testing.T) {
	g, m := setUp(t)
	bad := m.config
	bad.Roots = []string{filepath.Join(bad.Roots[0], "missing")}
	equal(t, newAgent(bad, io.Discard).Err() != nil, true)
	m.start()
	equal(t, g.request(`ping{timestamp:7}`).GetPong().GetTimestamp(), 7)
}

func TestLogSaysWhatToDoAboutALostLink(t *testing.T) {
	g, m := setUp(t)
	m.config.Token = "wrong-secret"
	stop := m.start()
	g.await("a second attempt", func() bool { return len(g.hellos) > 1 })
	equal(t, m.logged("the gateway refused this agent"), true)
	m.config.Token = token
	m.restart(g, stop)
	for _, c := range []struct {
		code int
		want string
	}{{4403, "rotated or deleted"}, {4409, "another process connected"}} {
		g.request(`ping{}`)
		g.with(func() { g.hangUp(c.code) })
		eventually(t, c.want, func() bool { return m.logged(c.want) })
	}
	equal(t, m.logged("wrong-secret") || m.logged(token), false)
}

func TestEveryRequestGetsAnAnswer(t *testing.T) {
	g, m := setUp(t)
	m.start()
	for arm, want := range map[string]int32{
		`git_request{}`: 501, `terminal_request{}`: 501, `history_branch{}`: 400, ``: 501,
		`history_get{conversation_id:"none"}`: 404, `history_delete{conversation_id:"none"}`: 404,
		`sftp_request{}`: 501, `checkpoint{}`: 501, `trajectory_fetch{}`: 501, `provider_usage{}`: 501, `engine_request{}`: 501,
		`cron_manage{action:"hooks_apply"}`: 501, `memory_manage{command:"memory_wipe_all"}`: 501, `skill_manage{payload_json:'{"action":"install"}'}`: 501,
		`history_share_resolve{}`: 400, `history_share_resolve{token:"x"}`: 404, `history_search{query:"*"}`: 400, `skill_manage{payload_json:"["}`: 400,
		`history_prefix{}`: 400, `history_rename{title:" "}`: 400, `settings_update{settings_json:"[]"}`: 400,
	} {
		if got := g.request("%s", arm).GetError(); got.GetCode() != want || got.GetMessage() == "" {
			t.Errorf("%s: got %v, want code %d", arm, got, want)
		}
	}
}

func TestRunGoesOnWhileTheGatewayIsAway(t *testing.T) {
	g, m := setUp(t)
	m.start()
	open := g.addEndpoint()
	g.submit("r", "", "say one,; gate; say two,; gate; say three")
	g.says("r", "one,")
	g.with(func() { g.deaf = true })
	open()
	g.awaitEnvelope("a record to lose", func(e *pb.AgentEnvelope) bool {
		return strings.Contains(e.GetChatIngressBatch().String(), `"text\":\"two,`)
	})
	g.with(func() { g.hangUp(1013); g.away, g.deaf = true, false })
	open()
	eventually(t, "the agent to notice", func() bool { return m.logged("no link to the gateway") })
	g.with(func() { g.away = false })

	run := g.ends("r", "completed")
	var streamed string
	for _, e := range run.events {
		streamed += e.Text
	}
	equal(t, []any{streamed, run.text, run.checkpoints, run.repeats}, []any{"one,two,three", "one,two,three", 0, 0})
}

func TestCheckpointIsSentWhenAskedForOrNeeded(t *testing.T) {
	g, m := setUp(t)
	m.start()
	open := g.addEndpoint()
	g.submit("r", "", "count 500; gate; say end")
	g.says("r", " 500 ")
	g.with(func() { g.ack("r", pb.ChatIngressAck_CONTINUE, "checkpoint_required") })
	g.awaitRun("r", "to send a checkpoint", func(r *runView) bool { return r.checkpoints == 1 })

	g.with(func() { g.hangUp(0); clear(g.runs) })
	equal(t, g.says("r", " 500 ").text, porttest.Counted(500))
	open()
	equal(t, g.ends("r", "completed").text, porttest.Counted(500)+"end")
}

func TestKilledAgentKeepsWhatWasShownAndEndsTheRun(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	kill := m.spawn()
	g.submit("r1", "", "pid; spawn; say |; count 1000000")
	conversation := g.says("r1", " 500 ").conversation
	g.submit("r2", conversation, "recall")
	g.control("r2", "queued_in_gui")
	kill()
	g.await("the link to end", func() bool { return g.socket == nil })
	shown := g.says("r1", "|").text
	pids := strings.Fields(shown)[:2]
	eventually(t, "the engine and its child to die", func() bool { return !slices.ContainsFunc(pids, acptest.Running) })

	m.start()
	run := g.ends("r1", "failed")
	contains(t, run.terminal.GetErrorMessage(), "The agent stopped during this run", true)
	equal(t, strings.HasPrefix(run.text, shown), true)
	contains(t, g.ends("r2", "completed").text, "|1 2 3 ", true)
	equal(t, g.history(conversation)[:3], []string{
		"r1 user: pid; spawn; say |; count 1000000", "r1 assistant: " + run.text, "r1 assistant: Request failed: " + run.terminal.GetErrorMessage(),
	})
}

func TestUnacknowledgedEndSurvivesARestartAndNothingRunsTwice(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	kill := m.spawn()
	g.with(func() { g.deaf = true })
	g.submit("r", "", "say done")
	g.awaitEnvelope("the terminal record", func(e *pb.AgentEnvelope) bool {
		return slices.ContainsFunc(e.GetChatIngressBatch().GetRecords(), func(r *pb.ChatIngressRecord) bool { return r.GetTerminal() != nil })
	})
	m.restart(g, kill)
	equal(t, g.ends("r", "completed").text, "done")

	g.submit("r", "", "say done")
	g.send("other", `chat_command{type:"chat.submit" request{client_request_id:"key-r" message:"say done"}}`)
	equal(t, g.control("other", "failed").GetErrorCode(), "duplicate_request")
	list := g.request(`history_list{}`).GetHistoryListResp()
	equal(t, []int32{list.GetTotalCount(), list.GetConversations()[0].GetMessageCount()}, []int32{1, 2})
}

func TestStoppingAgentEndsItsRunsAndEngines(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	stop := m.start()
	g.submit("r", "", "pid; say |; hang")
	pid := strings.Fields(g.says("r", "|").text)[0]
	stop()
	equal(t, acptest.Running(pid), false)
	m.start()
	equal(t, g.ends("r", "failed").terminal.GetErrorCode(), "agent_restarted")
}
