package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/proto/pb"
)

// machine is a real agent with a scripted engine, as a browser sees it through a real gateway.
type machine struct {
	*browser
	*host
	address string
	// ids has the agent's id of each conversation, by the name that a case gives it.
	ids map[string]string
}

// host is an agent's process and folders.
type host struct {
	agent      *process
	root, data string
}

// errand tries an agent.
type errand func(m *machine) (answer string)

func startHost(t *testing.T, gateway string) *host {
	h, path := &host{root: t.TempDir(), data: t.TempDir()}, t.TempDir()
	// The whole PATH might have real engines.
	for _, name := range []string{"git", "sh", "cat", "head", "sleep", "stty"} {
		program, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(program, filepath.Join(path, name)))
	}
	h.agent = launch(t, t.TempDir(), []string{"PATH=" + path, "SHELL=/bin/sh"}, "agent", "--gateway", gateway, "--token", token, "--agent-id", agentID,
		"--allow", "all", "--data-dir", h.data, "--engine", acptest.Command("Plain", acptest.Loads), "--engine", acptest.Command("With sessions", acptest.Keeps), h.root).capped()
	return h
}

func startMachine(t *testing.T) *machine {
	m := &machine{address: serve(t, t.TempDir()).capped().address(), ids: map[string]string{}}
	m.host = startHost(t, "http://"+m.address)
	eventually(t, "the agent", func() bool {
		_, status := get(t, "http://"+m.address+"/api/status", token)
		return strings.Contains(status, `"chat_runtime_ready":true`)
	})
	m.connect(t)
	// Its answer follows the settings, from which the gateway learns the gates.
	m.request(`settings_get{}`)
	return m
}

func (m *machine) connect(t *testing.T) {
	m.browser = connectBrowser(t, m.address)
	m.ask(`inbox_watch{}`)
}

// attempt returns the agent's refusal of a request, if any.
func (m *machine) attempt(arm string, args ...any) string {
	m.t.Helper()
	return m.try("agent_request{"+arm+"}", args...)
}

// request demands that the agent serves a request.
func (m *machine) request(arm string, args ...any) *pb.AgentEnvelope {
	m.t.Helper()
	reply := m.ask("agent_request{"+arm+"}", args...)
	m.must(refusalIn(reply))
	return reply.GetAgentResponse()
}

// begin sends a prompt, and waits until its run ends or ready holds. It returns the failure, if any.
func (m *machine) begin(conversation, script, more string, ready ...func(*pb.InboxEntry) bool) string {
	m.t.Helper()
	_, answer := m.submit(conversation, fmt.Sprintf(`client_request_id:"%s-%d" message:%q %s`, conversation, m.sent, script, more), ready...)
	return answer
}

func (m *machine) submit(conversation, fields string, ready ...func(*pb.InboxEntry) bool) (run *pb.InboxEntry, answer string) {
	m.t.Helper()
	reply := m.ask(submit+`conversation_id:%q %s}}`, m.ids[conversation], fields)
	if reply.GetChatAccepted() == nil {
		return nil, refusalIn(reply)
	}
	reached := func(*pb.WebServerFrame) bool {
		run = m.runs[reply.GetChatAccepted().RunId]
		return run.GetState() == "failed" || run.GetConversationId() != "" && (run.State == "completed" || len(ready) > 0 && ready[0](run))
	}
	if !reached(nil) {
		m.await(reached)
	}
	if m.ids[conversation] = run.ConversationId; run.State == "failed" {
		return run, "failed: " + run.Message
	}
	return run, taken
}

func running(run *pb.InboxEntry) bool { return run.State == "running" }
func queued(run *pb.InboxEntry) bool  { return run.State == "parked" }
func asking(run *pb.InboxEntry) bool  { return len(run.Asks) > 0 }

func (m *machine) run(conversation, script string) string {
	m.t.Helper()
	return m.begin(conversation, script, "")
}

func (m *machine) history(conversation string) *pb.HistoryGetResponse {
	m.t.Helper()
	return m.request(`history_get{conversation_id:%q}`, m.ids[conversation]).GetHistoryGetResp()
}

// answer returns the last message, after a run that must complete.
func (m *machine) answer(conversation, script string) string {
	m.t.Helper()
	m.must(m.run(conversation, script))
	return m.lastMessage(conversation)
}

func (m *machine) lastMessage(conversation string) string {
	return m.request(`history_get{conversation_id:%q max_messages:1}`, m.ids[conversation]).GetHistoryGetResp().GetMessagesJson()
}

// replay returns a step in which the engine sends updates that would not fit in a prompt.
func (m *machine) replay(times int, updates ...string) string {
	var lines strings.Builder
	for _, update := range updates {
		lines.WriteString(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":` + update + "}}\n")
	}
	m.put("updates", lines.String())
	return "sh cat " + strings.Repeat("updates ", times) + ">/proc/$PPID/fd/1"
}

func chunk(kind, text string) string {
	return `{"sessionUpdate":"` + kind + `_message_chunk","content":{"type":"text","text":"` + text + `"}}`
}

// put writes a file, under the root unless its path is absolute.
func (h *host) put(path, content string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(h.root, path)
	}
	must(h.agent.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(h.agent.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// putSparse makes a file of any size, which takes no room past its head.
func (h *host) putSparse(path, head string, size int64) {
	must(h.agent.t, os.Truncate(h.put(path, head), size))
}

// fill makes n empty files in a folder. They are links, which are quicker to make.
func (h *host) fill(folder string, n int) {
	var first string
	for i := range n {
		if name := fmt.Sprintf("%s/%06d", folder, i); i%10000 == 0 {
			first = h.put(name, "")
		} else {
			must(h.agent.t, os.Link(first, filepath.Join(filepath.Dir(first), filepath.Base(name))))
		}
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

// zs is a filler that can be counted, since no id or key has it.
func zs(n int) string { return strings.Repeat("~", n) }

func countZs(text string) string { return fmt.Sprint(strings.Count(text, "~")) }

// sizedText puts a longer and longer text into a request, or into the JSON that the request carries.
func sizedText(most int, arm, inner string) errand {
	return func(m *machine) string {
		return edge(m.t, most, func(n int) string { return m.attempt(arm, fmt.Sprintf(inner, xs(n))) })
	}
}

// repeatedRequest does the same with a number.
func repeatedRequest(most int, arm, inner string) errand {
	return func(m *machine) string {
		return oneTooMany(m.t, most, func(i int) string { return m.attempt(arm, fmt.Sprintf(inner, i)) })
	}
}
