package gatewaytest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/proto/pb"
)

const (
	sharePath = "/api/public/history-shares/"
	resolve   = `history_share_resolve{}`
)

// hasShare makes the agent resolve one token, and deny every other.
func (a *agent) hasShare(token string) *agent {
	found := parse[*pb.AgentEnvelope](a.t, `history_share_resolve_resp{conversation_id:%q}`, a.ID)
	missing := parse[*pb.AgentEnvelope](a.t, `error{code:404 message:"no such share"}`)
	a.Serve(func(e *pb.GatewayEnvelope) *pb.AgentEnvelope {
		switch request := e.GetHistoryShareResolve(); {
		case request == nil:
			return nil
		case request.Token == token:
			return found
		}
		return missing
	})
	return a
}

func TestShareIsServedWithoutATokenAndNeverCached(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Get(sharePath+"secret").Fails(http.StatusServiceUnavailable, "agent offline")
	desk := g.Agent("desk")
	done := g.Begin(g.Request(http.MethodGet, sharePath+"a%2Fsecret", nil))
	desk.Answer(desk.Expect(`history_share_resolve{token:"a/secret"}`), `history_share_resolve_resp{conversation_id:"c" messages_json:"[1]"
		total_message_count:1 redact_tool_content:true conversation{id:"c" title:"Title" created_at:1700000000000}}`)
	found := (<-done).Has(`{"conversation_id":"c","messages_json":"[1]","total_message_count":1,"redact_tool_content":true,
		"conversation":{"id":"c","title":"Title","created_at":1700000000000,"is_pinned":false,"selected_model_json":""}}`)

	desk.hasShare("bare")
	g.Get(sharePath + "bare").Has(`{"conversation":null}`)
	for _, r := range []response{found, g.Get(sharePath+"other").Fails(http.StatusNotFound, "no such share")} {
		equal(t, "Cache-Control", r.Header.Get("Cache-Control"), "no-store")
	}
	for _, junk := range []string{"", "%20", "%ff", strings.Repeat("x", 257)} {
		g.Get(sharePath+junk).Fails(http.StatusNotFound, "share not found")
	}
}

func TestShareIsShownOnlyToItsOwnerOnceThatIsKnown(t *testing.T) {
	t.Parallel()
	for name, learn := range map[string]func(g *gateway, owner *agent){
		"by a visit": func(g *gateway, _ *agent) {
			g.Agent("asked first").hasShare("another")
			g.Get(sharePath + "the-secret").Has(`{"conversation_id":"owner"}`)
		},
		"by being made": func(g *gateway, owner *agent) {
			v := g.Viewer()
			id := v.Send("owner", `agent_request{history_share_set{enabled:true}}`)
			owner.Answer(owner.Expect(`history_share_set{}`), `history_share_set_resp{share{token:"the-secret"}}`)
			like(g.t, v.Reply(id), `agent_response{history_share_set_resp{share{token:"the-secret"}}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := startGateway(t)
			learn(g, g.Agent("owner").hasShare("the-secret"))
			g.Restart()

			impostor := g.Agent("impostor")
			g.Get(sharePath+"the-secret").Fails(http.StatusServiceUnavailable, "agent offline")
			g.Agent("owner").hasShare("the-secret")
			g.Get(sharePath + "the-secret").Has(`{"conversation_id":"owner"}`)
			impostor.None(g.Viewer(), resolve)
			g.Stop()
			g.neverStored("the-secret")
		})
	}
}

func TestHungAgentDoesNotHideAnothersShare(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.RequestTimeout = time.Hour }))
	hung := g.Agent("hung")
	g.Agent("owner").hasShare("secret")
	g.Get(sharePath + "secret").Has(`{"conversation_id":"owner"}`)
	hung.Expect(resolve)
}

func TestShareThatNoAgentAnswersTimesOut(t *testing.T) {
	t.Parallel()
	g := startGateway(t, withConfig(func(c *app.GatewayConfig) { c.RequestTimeout = 50 * time.Millisecond }))
	g.Agent("hung")
	g.Get(sharePath+"secret").Fails(http.StatusGatewayTimeout, "request timed out")
}

func TestSearchesStuckOnAHungAgentLeaveRoomForKnownShares(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("owner").hasShare("secret")
	g.Get(sharePath + "secret").Is(http.StatusOK)

	hung := g.Agent("hung")
	const guesses = 16
	answers := make(chan response, guesses)
	for i := range guesses {
		r := g.Request(http.MethodGet, fmt.Sprint(sharePath, i), nil)
		go func() { answers <- g.Do(r) }()
	}
	for range guesses / 2 {
		hung.Expect(resolve)
		(<-answers).Fails(http.StatusTooManyRequests, "too many shares are being looked for; try again shortly")
	}
	g.Get(sharePath + "secret").Has(`{"conversation_id":"owner"}`)

	hung.Drop()
	for range guesses / 2 {
		(<-answers).Is(http.StatusNotFound)
	}
	g.Get(sharePath + "another").Is(http.StatusNotFound)
}

func TestShareVisitsAreLimitedByAddress(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Agent("desk").hasShare("secret")
	r, visits := g.Get(sharePath+"secret"), 0
	for ; r.Status == http.StatusOK && visits < 300; visits++ {
		r = g.Get(sharePath + "secret")
	}
	equal(t, "Retry-After", r.Fails(http.StatusTooManyRequests, "too many requests for shares").Header.Get("Retry-After"), "1")
	equal(t, "a burst was allowed", visits >= 30, true)
	g.Get(sharePath+"secret", "X-Forwarded-For", "192.0.2.7").Is(http.StatusOK)
}
