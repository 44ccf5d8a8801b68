package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/proto/pb"
)

func TestHistoryIsListedPagedRenamedAndPinned(t *testing.T) {
	g, m := setUp(t)
	m.start()
	g.addEndpoint()
	folder := filepath.Join(m.config.Roots[0], "project")
	equal(t, os.Mkdir(folder, 0o700), nil)
	g.submit("0", "", "say 0", fmt.Sprintf("workdir:%q", folder))
	id := g.ends("0", "completed").conversation
	for i := 1; i < 20; i++ {
		g.chat(fmt.Sprint(i), id, fmt.Sprint("say ", i))
	}
	equal(t, len(g.history(id)), 40)
	tail := g.request(`history_get{conversation_id:%q max_messages:3}`, id).GetHistoryGetResp()
	equal(t, g.messages(tail.GetMessagesJson()), []string{"18 assistant: 18", "19 user: say 19", "19 assistant: 19"})
	equal(t, []any{tail.GetTotalMessageCount(), tail.GetHasMore(), tail.GetConversation().GetCwd()}, []any{int32(40), true, folder})

	g.chat("other", "", "say "+strings.Repeat("é", 50))
	titles := func(filter string) (titles []string) {
		for _, c := range g.request(`history_list{%s}`, filter).GetHistoryListResp().GetConversations() {
			titles = append(titles, c.GetTitle())
		}
		return titles
	}
	long := "say " + strings.Repeat("é", 44) + "..."
	equal(t, titles(""), []string{long, "say 0"})
	g.request(`history_rename{conversation_id:%q title:" Mine "}`, id)
	g.request(`history_pin{conversation_id:%q is_pinned:true}`, id)
	equal(t, titles(""), []string{"Mine", long})
	equal(t, titles(fmt.Sprintf("cwd:%q", folder)), []string{"Mine"})
	g.awaitEnvelope("a push", func(e *pb.AgentEnvelope) bool { return e.GetHistorySync().GetConversation().GetIsPinned() })
	equal(t, g.request(`history_workdirs{}`).GetHistoryWorkdirsResp().GetWorkdirs()[1].GetPath(), folder)
}

func TestKeyReachesOnlyItsOwnEndpoint(t *testing.T) {
	g, m := setUp(t, acptest.Loads)
	stop := m.start()
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "got <"+r.Header.Get("Authorization")+">", http.StatusUnauthorized)
	})
	own, other := httptest.NewServer(echo), httptest.NewServer(echo)
	defer own.Close()
	defer other.Close()
	g.update(`{"customProviders":[` + provider(own.URL) + `],"providerApiKeyUpdates":{"local":"sk-secret"}}`)
	g.awaitEnvelope("a push", func(e *pb.AgentEnvelope) bool {
		return strings.Contains(e.GetSettingsSync().GetSettingsJson(), `"apiKeyConfigured":true`)
	})
	m.restart(g, stop)

	models := func(baseURL string) string {
		failure := g.request(`provider_models{provider_id:"local" base_url:%q}`, baseURL).GetError()
		equal(t, failure.GetCode(), 502)
		return failure.GetMessage()
	}
	contains(t, models(""), "got <Bearer [hidden]>", true)
	contains(t, models(other.URL), "got <>", true)
	g.submit("r", "", "hi", `selected_model{custom_provider_id:"local" model:"scripted" provider_type:"codex"}`)
	contains(t, g.ends("r", "failed").terminal.GetErrorMessage(), "got <Bearer [hidden]>", true)
	contains(t, g.request(`settings_get{}`).GetSettingsGetResp().GetSettingsJson(), fmt.Sprintf(`"workdir":%q`, m.config.Roots[0]), true)
	contains(t, g.request(`provider_list{}`).GetProviderListResp().GetProvidersJson(), `"engine":"acp","id":"acp-loads"`, true)
	g.with(func() { equal(t, strings.Contains(fmt.Sprint(g.heard), "sk-secret") || m.logged("sk-secret"), false) })

	g.update(`{"customProviders":[` + provider(other.URL) + `]}`)
	contains(t, models(""), "got <>", true)
}

func TestSlowRequestsHoldUpNothingElse(t *testing.T) {
	g, m := setUp(t)
	m.start()
	release := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			fmt.Fprint(w, `{"data":[]}`)
		case <-r.Context().Done():
		}
	}))
	defer slow.Close()
	for i := range 33 {
		g.send(fmt.Sprint(i), `provider_models{base_url:%q}`, slow.URL)
	}
	equal(t, g.reply("32").GetError().GetCode(), 429)
	equal(t, g.request(`ping{}`).GetPong() != nil, true)
	equal(t, g.act("c", "get", "").GetAccepted(), true)
	close(release)
	equal(t, g.reply("31").GetProviderModelsResp().GetModelsJson(), `{"data":[]}`)
}
