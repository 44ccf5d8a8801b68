package gatewaytest

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/app"
)

const (
	laptop = "agent-11111111-1111-4111-8111-111111111111"
	tower  = "agent-22222222-2222-4222-8222-222222222222"
)

// Issue returns a new token for an agent.
func (g *gateway) Issue(agent, body string) string {
	g.t.Helper()
	return g.API(http.MethodPost, "/api/agents/"+agent+"/token", body).Has(`{"agent_id":%q}`, agent).Text("token")
}

// neverStored fails if a secret is in the gateway's log or any of its files.
func (g *gateway) neverStored(secret string) {
	g.t.Helper()
	lacks(g.t, g.Log(), secret)
	dir := filepath.Dir(g.Config.Database)
	files, err := os.ReadDir(dir)
	must(g.t, err)
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		must(g.t, err)
		equal(g.t, "the secret is in "+file.Name(), strings.Contains(string(content), secret), false)
	}
}

func TestAgentTokenAdmitsOnlyItsAgentAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	own := g.Issue(laptop, "")
	g.Issue(tower, "")
	equal(t, "form of "+own, regexp.MustCompile(`^agt_[\w-]{43}$`).MatchString(own), true)
	g.Restart()

	g.DialAgent(laptop, own, "").Admitted()
	g.DialTerminal(asAgent, laptop, own).Admitted()
	g.DialAgent(tower, own, "").refused("unauthorized")
	g.DialAgent("unknown", own, "").refused("unauthorized")
	g.DialViewer(`protocol_version:2 agent_id:%q token:%q`, laptop, own).refused("unauthorized")
	g.DialTerminal(asBrowser, laptop, own).refused("unauthorized")
	g.Get("/api/status", "Authorization", "Bearer "+own).Fails(http.StatusUnauthorized, "unauthorized")
	g.Stop()
	g.neverStored(own)
}

func TestRotatingATokenEndsBothLinksAndKeepsTheName(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	old := g.Issue(laptop, `{"name":"Laptop"}`)
	desk, host := g.DialAgent(laptop, old, "").Admitted(), g.DialTerminal(asAgent, laptop, old).Admitted()
	v := g.Viewer()

	fresh := g.API(http.MethodPost, "/api/agents/"+laptop+"/token", "").Has(`{"disconnected":true}`).Text("token")
	desk.AwaitClose(4403)
	host.AwaitClose(4403)
	v.Await(`agent_id:%q status{online:false}`, laptop)
	g.DialAgent(laptop, old, "").refused("unauthorized")
	g.DialAgent(laptop, fresh, "").Admitted()
	g.API(http.MethodGet, "/api/agents", "").Has(`{"agents":[{"name":"Laptop","has_token":true,"online":true}]}`)
}

func TestDeletedAgentIsClosedAnnouncedAndForgotten(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	own := g.Issue(laptop, "")
	desk, host, v := g.DialAgent(laptop, own, reliable).Admitted(), g.DialTerminal(asAgent, laptop, own).Admitted(), g.Viewer()
	desk.Open("Git")
	desk.Send(`chat_queue_event{conversation_id:"c"}`)
	desk.Run("run", "c").Stored(token("hi"))

	g.API(http.MethodDelete, "/api/agents/"+laptop, "").Has(`{"agent_id":%q,"deleted":true,"disconnected":true}`, laptop)
	desk.AwaitClose(4403)
	host.AwaitClose(4403)
	v.Await(`agent_id:%q status{online:false session_id:""}`, laptop)
	v.Await(`chat_activity{conversation_id:"c" running:false}`)
	g.Viewer().None(``)
	v.Refused("web git is disabled in desktop Remote settings", laptop, `agent_request{git_request{action:"push"}}`)
	g.DialAgent(laptop, own, "").refused("unauthorized")
	g.API(http.MethodGet, "/api/status", "").Has(`{"agents":[]}`)
	g.API(http.MethodDelete, "/api/agents/"+laptop, "").Fails(http.StatusNotFound, "agent not found")
}

func TestPolicySaysWhenTheGatewayTokenAdmitsAnAgent(t *testing.T) {
	t.Parallel()
	for policy, admitted := range map[string]map[string]bool{
		"optional":    {laptop: true, "tokenless": true},
		"when-issued": {laptop: false, "tokenless": true},
		"required":    {laptop: false, "tokenless": false},
	} {
		t.Run(policy, func(t *testing.T) {
			g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.AgentTokens = policy }))
			g.DialAgent(laptop, g.Issue(laptop, ""), "").Admitted()
			for agent, ok := range admitted {
				like(t, g.DialAgent(agent, gatewayToken, "").Await(""), `hello{ok:%v}`, ok)
				like(t, g.DialTerminal(asAgent, agent, gatewayToken).Await(""), `hello{ok:%v}`, ok)
			}
		})
	}
}
