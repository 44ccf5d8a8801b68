package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/adapters/openai/openaitest"
	"github.com/patchbay/patchbay/proto/pb"
)

const onEndpoint = `selected_model{custom_provider_id:"local" provider_type:"codex" model:"scripted"}`

var engineLimits = []limit[errand]{
	{"engine's message", "message of over 8 MiB", func(m *machine) string {
		m.must(m.run("fits", m.replay(1, chunk("agent", xs(8*mib-kib)))))
		return m.run("over", m.replay(1, chunk("agent", xs(8*mib))))
	}},
	{"engine's line past the cap", "message of over 8 MiB", func(m *machine) string { return m.run("c", "sh head -c 2G /dev/zero >/proc/$PPID/fd/1") }},
	{"engine's last words past the cap", "last words", func(m *machine) string {
		return m.streamed("sh head -c 1200M /dev/zero >/proc/$PPID/fd/2;crash last words", `"run_finished"`)
	}},
	{"endpoint's message", "at most 4 MiB", func(m *machine) string {
		m.endpoint(endless("text/event-stream", `data: {"choices":[{"delta":{"content":"`))
		return m.begin("c", "hi", onEndpoint)
	}},
	{"endpoint's whole answer", "at most 4 MiB", func(m *machine) string {
		m.endpoint(endless("application/json", `{"choices":[{"message":{"content":"`))
		return m.begin("c", "hi", onEndpoint)
	}},
	{"endpoint's models", "at most 8 MiB", func(m *machine) string {
		return m.attempt(`provider_models{provider_type:"codex" base_url:%q}`, m.endpoint(endless("application/json", `{"data":[{"id":"`)))
	}},
	{"earlier turns", "^204800$", func(m *machine) string {
		m.endpoint(openaitest.Handler(nil))
		for range 3 {
			m.must(m.begin("c", zs(100*kib)+";say ok", onEndpoint))
		}
		return countZs(m.answer("c", "recall"))
	}},
	{"slash commands", "^500$", func(m *machine) string {
		m.must(m.run("c", `update {"sessionUpdate":"available_commands_update","availableCommands":[`+numbered(501, `{"name":"c%d","description":"d"}`, ",")+"]}"))
		provider := decode[struct{ CustomProviderID string }](m.t, m.history("c").GetConversation().GetSelectedModelJson()).CustomProviderID
		return fmt.Sprint(len(m.request(`engine_request{action:"describe" provider_id:%q}`, provider).GetEngineResponse().GetCommands()))
	}},
	{"added commands", "32 commands", repeatedRequest(32, `engine_request{action:"define" definition{command:"cat" name:%q}}`, "engine %d")},
	{"added command", "4 KiB", sizedText(4*kib-len("cat "), `engine_request{action:"define" definition{name:"a" command:%q}}`, "cat %s")},
	{"added command's name", "80 bytes", sizedText(80, `engine_request{action:"define" definition{command:"cat" name:%q}}`, "%s")},
	{"engine's sessions", "^200$", func(m *machine) string {
		m.put(acptest.SessionsFile, "["+numbered(201, `{"sessionId":"%d","cwd":"`+m.root+`"}`, ",")+"]")
		return fmt.Sprint(len(m.sessions()))
	}},
	{"engine's session", "over 128 MiB", func(m *machine) string {
		turn := chunk("user", "hi") + "," + chunk("agent", xs(5*mib)) + ","
		return refusalIn(m.openSession(strings.Repeat(turn, 26) + chunk("user", "bye")))
	}},
	{"turn of an engine's session", "^8388608$", func(m *machine) string {
		opened := m.openSession(chunk("user", "hi") + strings.Repeat(","+chunk("agent", zs(mib)), 9))
		m.must(refusalIn(opened))
		m.ids["c"] = opened.GetAgentResponse().GetEngineResponse().GetConversation().GetId()
		return countZs(m.history("c").MessagesJson)
	}},
	{"commands of an engine", "at most 32 commands", func(m *machine) string {
		return edge(m.t, 32, func(n int) string { return m.run(fmt.Sprint(n), strings.Repeat("start sleep 60;", n)) })
	}},
	{"listed commands", "^64$", func(m *machine) string {
		for i := range 3 {
			m.must(m.run(fmt.Sprint(i), strings.Repeat("start sleep 60;", 22)))
		}
		return fmt.Sprint(len(m.processes()))
	}},
	{"command's output past the cap", "^524288, cut: true$", func(m *machine) string {
		m.must(m.run("c", "start head -c 1200M /dev/zero && : >done && sleep 60"))
		eventually(m.t, "the output", func() bool { return exists(m.root + "/done") })
		log := m.request(`managed_process_request{action:"read_log" process_id:%q max_bytes:%d}`, m.processes()[0].Id, 1<<30).GetManagedProcessResponse()
		return fmt.Sprintf("%d, cut: %v", len(log.GetLogContent()), log.GetLogTruncated())
	}},
}

// endpoint offers the provider of onEndpoint, and returns its URL.
func (m *machine) endpoint(handler http.Handler) string {
	server := httptest.NewServer(handler)
	m.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.request(`settings_update{settings_json:%q}`, `{"customProviders":[{"id":"local","name":"Local","type":"codex","baseUrl":"`+server.URL+`/v1","models":[{"id":"scripted"}],"activeModels":["scripted"]}]}`)
	return server.URL + "/v1"
}

func endless(kind, head string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		_, _ = io.Copy(w, io.MultiReader(strings.NewReader(head), repeated('x')))
	}
}

func (m *machine) sessions() []*pb.EngineSession {
	return m.request(`engine_request{action:"sessions"}`).GetEngineResponse().GetSessions()
}

// openSession adds the updates only once the session is listed, since the scripted engine would list them too.
func (m *machine) openSession(updates string) *pb.WebServerFrame {
	head := `[{"sessionId":"desk","cwd":"` + m.root + `","updates":[`
	m.put(acptest.SessionsFile, head+"]}]")
	provider := m.sessions()[0].ProviderId
	m.put(acptest.SessionsFile, head+updates+"]}]")
	return m.ask(`agent_request{engine_request{action:"open_session" provider_id:%q session_id:"desk"}}`, provider)
}

func (m *machine) processes() []*pb.ManagedProcessRecord {
	return m.request(`managed_process_request{action:"snapshot"}`).GetManagedProcessResponse().GetSnapshot().GetProcesses()
}
