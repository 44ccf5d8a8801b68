package gatewaytest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/adapters/gormstore"
)

const outOfReach = "this token is limited to other agents"

type scopedToken struct{ ID, Secret string }

// Token makes a token with scopes apart by spaces, and more members of the request.
func (g *gateway) Token(scopes string, more ...string) scopedToken {
	g.t.Helper()
	list, _ := json.Marshal(strings.Fields(scopes))
	r := g.API(http.MethodPost, "/api/tokens", "{"+strings.Join(append(more, `"name":"test","scopes":`+string(list)), ",")+"}").Is(http.StatusOK)
	return scopedToken{r.Text("id"), r.Text("token")}
}

func (g *gateway) ViewerWith(token string) *viewer {
	g.t.Helper()
	v := g.DialViewer(`protocol_version:2 token:%q`, token)
	v.First(`hello{ok:true}`)
	return v
}

func (g *gateway) APIWith(token, method, path, body string) response {
	g.t.Helper()
	return g.Do(g.Request(method, path, strings.NewReader(body), "Authorization", "Bearer "+token))
}

// everyLink signs in on each link that takes a scoped token, and returns what awaits their closing.
func (g *gateway) everyLink(token string) (awaitClosed func()) {
	g.t.Helper()
	v, shell := g.ViewerWith(token), g.DialTerminal(asBrowser, "desk", token).Admitted()
	operator, node := g.ScriptWith(token, asReader), g.ScriptWith(token, asNode)
	return func() {
		g.t.Helper()
		v.AwaitClose(4403)
		shell.AwaitClose(4403)
		operator.AwaitClose(4001)
		node.AwaitClose(4001)
	}
}

func (g *gateway) refusesEverywhere(token string) {
	g.t.Helper()
	g.DialViewer(`protocol_version:2 token:%q`, token).refused("unauthorized")
	g.DialTerminal(asBrowser, "desk", token).refused("unauthorized")
	g.DialScript("/").Connect(token).First(`{"error":{"message":"unauthorized"}}`)
	g.APIWith(token, http.MethodGet, "/api/status", "").Fails(http.StatusUnauthorized, "unauthorized")
}

func TestScopedTokenIsShownOnceAndStoredHashed(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	made := g.Token("write")
	equal(t, "form of "+made.Secret, regexp.MustCompile(`^pbt_[\w-]{43}$`).MatchString(made.Secret), true)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(made.Secret)))
	g.Restart()

	like(t, g.DialViewer(`protocol_version:2 token:"%s\r\n"`, made.Secret).Await(""), `hello{ok:true scopes:"read" scopes:"write"}`)
	list := g.API(http.MethodGet, "/api/tokens", "").Has(`{"tokens":[{"id":%q,"name":"test","scopes":["write"]}]}`, made.ID).Body
	lacks(t, list, made.Secret)
	lacks(t, list, hash)
	g.refusesEverywhere(hash)
	g.Stop()
	g.neverStored(strings.TrimPrefix(made.Secret, "pbt_"))

	store, err := gormstore.OpenCredentials(g.Config.Database)
	must(t, err)
	defer store.Close()
	stored, err := store.Tokens(t.Context())
	must(t, err)
	equal(t, "what is stored", string(stored[0].Hash), hash)
}

func TestRevokingATokenClosesItsLinksAndNoOthers(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	revoked, kept := g.Token("write terminal"), g.Token("read")
	awaitClosed, bystander := g.everyLink(revoked.Secret), g.ScriptWith(kept.Secret, asReader)
	r := g.ScriptWith(revoked.Secret, asWriter).Chat(desk, "c", "k")

	g.API(http.MethodDelete, "/api/tokens/"+revoked.ID, "").Has(`{"revoked":true,"disconnected":5}`)
	awaitClosed()
	g.refusesEverywhere(revoked.Secret)
	r.End("completed", "the run went on")
	bystander.Await(finalFrame)
	g.API(http.MethodDelete, "/api/tokens/"+revoked.ID, "").Fails(http.StatusNotFound, "token not found")
	g.Restart()
	g.refusesEverywhere(revoked.Secret)
}

func TestRevokingATokenDropsItsWaitingPrompts(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	made := g.Token("write")
	s := g.ScriptWith(made.Secret, asWriter)
	s.Ask("chat.send", prompt, "main", "first").Has(`"status":"started"`)
	// These wait for the first to make its conversation.
	s.Send("chat.send", prompt, "main", "second")
	s.Send("chat.send", prompt, "main", "third")
	s.Drain()

	g.API(http.MethodDelete, "/api/tokens/"+made.ID, "").Has(`{"revoked":true}`)
	desk.Begin("first", "d")
	g.AwaitMetric(`patchbay_connections{link="json"} 0`)
	desk.None(g.Viewer(), `chat_command{}`)
}

func TestRevokingATokenEndsItsUploads(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	desk, made := g.Agent("desk"), g.Token("write")
	waiting := g.Upload(importFiles, newForm("workdir", "/w").file("a.txt", "a"))
	waiting.Header.Set("Authorization", "Bearer "+made.Secret)
	answers := []<-chan response{g.Begin(waiting)}
	desk.Expect(`upload_readable_files{}`)

	body, sender := io.Pipe()
	defer sender.Close()
	answers = append(answers, g.Begin(g.Request(http.MethodPost, importDirectory, body,
		"Authorization", "Bearer "+made.Secret, "Content-Type", "multipart/form-data; boundary=b", "Expect", "100-continue")))
	// This returns once the gateway has asked for the body.
	_, err := io.WriteString(sender, "--b\r\n")
	must(t, err)

	g.API(http.MethodDelete, "/api/tokens/"+made.ID, "").Has(`{"disconnected":2}`)
	for _, answer := range answers {
		select {
		case r := <-answer:
			r.Fails(http.StatusUnauthorized, "unauthorized")
		case <-time.After(patience):
			t.Fatal("an upload is still going")
		}
	}
	desk.None(g.Viewer(), `import_directory{}`)
}

func TestExpiryClosesATokensLinks(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	expiry := time.Now().Add(6 * time.Second).Truncate(time.Second)
	made := g.Token("admin", fmt.Sprintf(`"expires_at":%q`, expiry.Format(time.RFC3339)))
	awaitClosed := g.everyLink(made.Secret)
	contains(t, g.APIWith(made.Secret, http.MethodPost, "/api/tokens", `{"name":"heir","scopes":["read"]}`).Is(http.StatusBadRequest).Body, "cannot outlast")

	awaitClosed()
	equal(t, "closed before the expiry", time.Now().Before(expiry), false)
	g.refusesEverywhere(made.Secret)
}

func TestLimitedTokenHearsNothingOfOtherAgents(t *testing.T) {
	t.Parallel()
	g, desk := jsonRig(t)
	mine, sender := g.Archivist("mine"), g.Script(asWriter)
	secret := g.Token("admin", `"agents":["mine"]`).Secret
	early, s, node := g.ViewerWith(secret), g.ScriptWith(secret, asAdmin).Watch(), g.ScriptWith(secret, asNode)
	node.Ask("node.event", `"event":"chat.subscribe","payload":{"sessionKey":"global"}`).Has(`"ok":true`)
	for _, a := range []*agent{desk, mine} {
		a.pushEverything()
		sender.Ask("chat.send", prompt+`,"agentId":%q`, "global", a.ID, a.ID).Has(`"status":"started"`)
		a.Begin(a.ID, "c").Stored(token("hi"), delta(toolCall))
	}

	for _, v := range []*viewer{early, g.ViewerWith(secret)} {
		v.Await(`agent_id:"mine" chat_activity{}`)
		like(t, v.Ask("", `agent_list{}`), `agent_list{agents{agent_id:"mine"}}`)
		equal(t, "running conversations", len(v.Ask("", `chat_activities{}`).GetChatActivities().RunningConversations), 1)
		lacks(t, fmt.Sprint(v.Arrived(``)), "desk")
	}
	equal(t, "the limited client's text", textOf(s.All(chatFrame)), "hi")
	lacks(t, fmt.Sprint(s.Hello, s.All(``), node.All(``), s.Ask("status", "")), "desk")
	s.Ask("agents.list", "").Has(`"defaultId":"mine","agents":[{"id":"mine"}]`)
	s.Ask("sessions.list", "").Has(`"totalCount":2`)
	for _, path := range []string{"/api/status", "/api/agents"} {
		g.APIWith(secret, http.MethodGet, path, "").Has(`{"agents":[{"agent_id":"mine"}]}`)
	}
	g.DialTerminal(asBrowser, "desk", secret).refused(outOfReach)
	g.DialTerminal(asBrowser, "mine", secret).Admitted()

	// Deleting its only agent must not turn it into a token for all.
	g.API(http.MethodDelete, "/api/agents/mine", "").Has(`{"deleted":true}`)
	g.ViewerWith(secret).Refused(outOfReach, "desk", `status_get{}`)
}
