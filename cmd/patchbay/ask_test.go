package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/ports/porttest"
	"github.com/patchbay/patchbay/proto/pb"
)

// lab is a gateway and a real agent with a scripted engine, each in a process of its own.
type lab struct {
	t             *testing.T
	home, address string
	gateway       *process
}

func startLab(t *testing.T) *lab {
	l := &lab{t: t, home: t.TempDir()}
	l.gateway = serve(t, l.home)
	l.address = l.gateway.address()
	launch(t, t.TempDir(), nil, "agent", "--gateway", "http://"+l.address, "--token", token, "--agent-id", agentID, "--engine", acptest.Command("Scripted", acptest.Loads))
	l.gateway.await("agent connected")
	return l
}

func (l *lab) restart() {
	l.gateway.kill()
	l.gateway = launch(l.t, l.home, nil, "serve", "--token", token, "--http-addr", l.address)
}

func (l *lab) start(stdin string, args ...string) *process {
	env := []string{"PATCHBAY_GATEWAY=http://" + l.address + "/", "PATCHBAY_TOKEN=" + token}
	return launchWithInput(l.t, l.t.TempDir(), strings.NewReader(stdin), env, args...)
}

func (p *process) expect(code int, pattern string) []string {
	p.t.Helper()
	got := p.exitCode()
	groups := regexp.MustCompile(pattern).FindStringSubmatch(p.text())
	if got != code || groups == nil {
		p.t.Fatalf("got exit code %d and %.2000q, want %d and %.2000s", got, p.text(), code, pattern)
	}
	return groups[1:]
}

func TestAskPrintsTheAnswerAndExitsAsTheRunEnds(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.start("", "ask", "think hidden;count 300").expect(0, "^"+porttest.Counted(300)+"\n$")
	l.start("", "ask", "say so far;fail out of credit").expect(1, "^so far\npatchbay: .*out of credit")
	l.start("", "ask", "--agent", "nobody", "say hi").expect(1, "^patchbay: unknown agent: nobody\n$")
	l.start("", "ask", "--token", "wrong", "say hi").expect(1, "^patchbay: unauthorized\n$")
	l.start(" \r\n", "ask").expect(1, "the prompt is empty")
	l.start("caf\xe9", "ask").expect(1, "must be UTF-8")
	l.start(strings.Repeat("x", 4<<20+1), "ask").expect(1, "over 4 MiB")

	l.start("\xff\xfes\x00a\x00y\x00 \x00\xe9\x00\r\x00\n\x00", "ask", "--agent", " LAPTOP ").expect(0, "^é\n$")
	l.start("\ufeffsay two\r\nlines\r\n", "ask", "--session", "Notes", "say", "one;", "-").expect(0, "^onetwo\nlines\n$")
	l.start("", "ask", "--session", "notes", "recall").expect(0, "heard: say one;")

	lines := l.start("", "ask", "--json", "say <a>;fail broken").expect(1, `^(\{.*\})\n(\{.*\})\npatchbay: `)
	var delta, end struct{ Type, Text, Status, Error, SessionKey string }
	_, _ = json.Unmarshal([]byte(lines[0]), &delta), json.Unmarshal([]byte(lines[1]), &end)
	if delta.Type != "delta" || delta.Text != "<a>" || end.Status != "error" || end.Text != "<a>" || !strings.Contains(end.Error, "broken") || !strings.HasPrefix(end.SessionKey, "agent:laptop:ask-") {
		t.Errorf("got %+v and %+v", delta, end)
	}
}

const (
	askMidway              = `say one ;ask {"toolCallId":"call","kind":"execute","title":"make","rawInput":{"command":"make"}};say two`
	answeredAcrossARestart = `^onepatchbay: waiting for approval.*\n(?:patchbay: reconnecting.*\n)+\[allow_once\]two\n$`
)

// approve answers the approval of askMidway.
func (l *lab) approve(agent string) {
	v := viewer{link: dial(l.t, "ws://"+l.address+"/ws/v2")}
	v.write(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token}}})
	v.ask(&pb.WebClientFrame{Payload: &pb.WebClientFrame_ChatActivities{ChatActivities: &pb.ChatActivitiesRequest{}}})
	approve := &pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_ChatQueue{ChatQueue: &pb.ChatQueueRequest{
		ConversationId: v.answer().GetChatActivities().GetRunningConversations()[0].ConversationId,
		Action:         "tool_approval", ItemId: "call", RequestJson: `{"decision":"approve"}`,
	}}}
	v.write(&pb.WebClientFrame{RequestId: "approve", AgentId: agent, Payload: &pb.WebClientFrame_AgentRequest{AgentRequest: approve}})
}

func TestAskGoesOnWhereAKilledGatewayLeftOff(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	ask := l.start("", "ask", askMidway)
	ask.await("waiting for approval in the web UI: Bash make\n")
	l.restart()
	l.gateway.await("agent connected")
	l.approve(agentID)
	ask.expect(0, answeredAcrossARestart)
}

func TestCtrlCCancelsTheRunOfAsk(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	running := l.start("", "ask", "--session", "main", "say begun;hang")
	running.await("begun")
	_ = running.cmd.Process.Signal(os.Interrupt)
	running.expect(exitCancelled, "^begun\npatchbay: the run was cancelled\n$")
	// This one would wait for ever behind a run that went on.
	l.start("", "ask", "--session", "main", "say free").expect(0, "^free\n$")
}

func TestAskGivesUpOnAGatewayThatStaysAway(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	running := l.start("", "ask", "--reconnect-timeout", "1ms", "say begun;hang")
	running.await("begun")
	l.gateway.kill()
	running.expect(1, "gave up after 1ms, and the run may still be going")
	l.start("", "ask", "say hi").expect(1, "^patchbay: cannot reach the gateway")
}

func TestTokensAreAdministeredFromTheCommandLine(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	wall := l.start("", "tokens", "add", "Wall display", "--agent", agentID, "--expires", "30D").expect(0, `with read\.[^$]*    (pbt_\S+)\n[^$]*/#token=pbt_`)[0]
	script := l.start("", "tokens", "add", "script", "--scopes", "Write, approvals").expect(0, `    (pbt_\S+)\n`)[0]
	l.start("", "tokens", "list").expect(0, `Wall display +read +20\d\d-\S+ \S+ +laptop\n`)
	l.start("", "tokens", "list").expect(0, `script +write,approvals +never +all\n`)

	l.start("", "ask", "--token", wall, "say hi").expect(1, "missing scope: operator.write")
	l.start("", "tokens", "list", "--token", script).expect(1, "missing scope: admin")
	running := l.start("", "ask", "--token", script, "say begun;hang")
	running.await("begun")
	l.start("", "tokens", "revoke", script).expect(1, "^patchbay: that is a token's secret; give its id or name, from patchbay tokens list\n$")
	l.start("", "tokens", "revoke", "SCRIPT").expect(0, "Revoked script")
	running.expect(1, "patchbay: unauthorized\n$")

	for want, args := range map[string][]string{
		`"root" is not a scope`:       {"--scopes", "root"},
		"--expires: \"soon\"":         {"--expires", "soon"},
		"the expiry has passed":       {"--expires", "2001-01-01"},
		"no agent has the id or name": {"--agent", "nobody"},
	} {
		l.start("", append([]string{"tokens", "add", "x"}, args...)...).expect(1, want)
	}
	if strings.Contains(l.gateway.text(), "pbt_") {
		t.Error("a token is in the gateway's log")
	}
}
