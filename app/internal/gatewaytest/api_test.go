package gatewaytest

import (
	"net/http"
	"strings"
	"testing"
)

func TestAPINeedsTheBearerTokenBeforeRouting(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	for _, route := range []string{
		"GET /api/status", "GET /api/agents", "POST /api/agents/" + laptop + "/token", "PATCH /api/agents/a", "DELETE /api/agents/a",
		"POST /api/files/import", "POST /api/files/import-directory", "GET /api/v2/stt/settings", "GET /api/unknown",
		"GET /api/public/history-sharesx", "GET /api/status?token=" + gatewayToken,
	} {
		method, path, _ := strings.Cut(route, " ")
		g.Do(g.Request(method, path, nil)).Fails(http.StatusUnauthorized, "unauthorized")
	}
	g.Get("/api/status", "Authorization", "Basic "+gatewayToken).Is(http.StatusUnauthorized)
	g.Get("/api/status", "Authorization", "Bearer ").Is(http.StatusUnauthorized)
	equal(t, "Cache-Control", g.Get("/api/status", "Authorization", "bEARER "+gatewayToken).Is(http.StatusOK).Header.Get("Cache-Control"), "no-store")
	g.API(http.MethodGet, "/api/unknown", "").Is(http.StatusNotFound)
	g.API(http.MethodPost, "/api/status", "").Is(http.StatusMethodNotAllowed)
	g.API(http.MethodHead, "/api/status", "").Is(http.StatusOK)
}

func TestAgentsAreListedInPagesAndByStatus(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.Issue(laptop, "")
	g.Issue(tower, "")
	g.DialAgent("desk", gatewayToken, `agent_version:"1.2"`).Admitted()
	list := func(query string) response { return g.API(http.MethodGet, "/api/agents?"+query, "") }

	list("page_size=2").Has(`{"agents":[{"agent_id":%q},{"agent_id":%q}],"page":1,"page_size":2,"total":3,"has_more":true}`, laptop, tower)
	list("page_size=2&page=2").Has(`{"agents":[{"agent_id":"desk"}],"has_more":false}`)
	list("page=9223372036854775807").Has(`{"agents":[],"total":3,"has_more":false}`)
	list("page=junk&page_size=-1").Has(`{"page":1,"page_size":50}`)
	list("page_size=201&status=offline").Has(`{"page_size":200,"total":2}`)
	online := list("status=ONLINE").Has(`{"agents":[{"agent_id":"desk","online":true,"has_token":false,"name":"","agent_version":"1.2"}],"total":1}`)
	lacks(t, online.Body, "token_created_at")
	list("status=asleep").Fails(http.StatusBadRequest, "invalid status filter")
}

func TestAgentRoutesCheckIDsAndBodies(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	const odd = "/api/agents/my%20desk%2F1"
	g.API(http.MethodPost, odd+"/token", "").Fails(http.StatusBadRequest, "agent id must be a canonical agent UUID v4")
	g.API(http.MethodPatch, odd, `{"name":"x"}`).Fails(http.StatusNotFound, "agent not found")

	g.Agent("my desk/1")
	g.API(http.MethodPost, odd+"/token", "").Has(`{"agent_id":"my desk/1"}`)
	longest := strings.Repeat("é", 64)
	g.API(http.MethodPatch, odd, `{"name":" `+longest+` "}`).Has(`{"name":%q}`, longest)
	g.API(http.MethodPatch, odd, `{"name":"x`+longest+`"}`).Fails(http.StatusBadRequest, "agent name must not exceed 64 characters")
	for _, body := range []string{`{`, `{"nom":"x"}`, `{"name":1}`, `{} {}`} {
		g.API(http.MethodPatch, odd, body).Fails(http.StatusBadRequest, "invalid request body")
	}
	g.API(http.MethodPatch, odd, strings.Repeat(" ", 4<<10)+`{}`).Fails(http.StatusBadRequest, "invalid request body: it is over 4 KiB")
	g.API(http.MethodGet, "/api/agents", "").Has(`{"agents":[{"name":%q}]}`, longest)
}
