//go:build unix

package agent_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/proto/pb"
)

// leaveServer has an engine leave a command with a child, and returns its record and both pids.
func leaveServer(g *gateway, m *machine) (record *pb.ManagedProcessRecord, pids []string) {
	g.t.Helper()
	writeFile(m.t, m.in("server"), "sleep 600 &\necho $$ $! >pids\necho listening\nwait\n")
	g.chat("r", "", "start exec /bin/sh server")
	record = g.awaitEnvelope("the table", func(e *pb.AgentEnvelope) bool {
		return len(e.GetManagedProcessSnapshot().GetProcesses()) == 1
	}).GetManagedProcessSnapshot().GetProcesses()[0]
	eventually(m.t, "its log", func() bool {
		return g.request(`managed_process_request{action:"read_log" process_id:%q}`, record.GetId()).GetManagedProcessResponse().GetLogContent() == "listening\n"
	})
	written, _ := os.ReadFile(m.in("pids"))
	pids = strings.Fields(string(written))
	equal(m.t, []any{record.GetRunning(), fmt.Sprint(record.GetPid()), acptest.Running(pids[1])}, []any{true, pids[0], true})
	return record, pids
}

func TestALeftCommandIsListedReadStoppedAndCleared(t *testing.T) {
	provide(t, "sleep")
	g, m := setUpAlone(t)
	m.start()
	record, pids := leaveServer(g, m)
	manage := func(action string) *pb.AgentEnvelope {
		return g.request(`managed_process_request{action:%q process_id:%q}`, action, record.GetId())
	}
	refusedWith(t, manage("clear"), 409, "still running")
	refusedWith(t, manage("start"), 501, "start")
	stopped := manage("stop").GetManagedProcessResponse()
	equal(t, []any{stopped.GetStopped(), stopped.GetSnapshot().GetProcesses()[0].GetExitCode()}, []any{true, int32(143)})
	eventually(t, "both to end", func() bool { return !slices.ContainsFunc(pids, acptest.Running) })
	equal(t, manage("read_log").GetManagedProcessResponse().GetLogContent(), "listening\n")
	equal(t, len(manage("clear").GetManagedProcessResponse().GetSnapshot().GetProcesses()), 0)
	refusedWith(t, manage("stop"), 404, "no longer listed")

	g.chat("r2", "", "start until [ -e go ]\ndo sleep 0.01\ndone\nexit 4")
	writeFile(t, m.in("go"), "")
	g.awaitEnvelope("a command to end by itself", func(e *pb.AgentEnvelope) bool {
		listed := e.GetManagedProcessSnapshot().GetProcesses()
		return len(listed) == 1 && listed[0].GetExitCode() == 4
	})
}

func TestNoLeftCommandOutlivesTheAgent(t *testing.T) {
	for name, start := range map[string]func(*machine) func(){"stopped": func(m *machine) func() { return m.start() }, "killed": (*machine).spawn} {
		t.Run(name, func(t *testing.T) {
			provide(t, "sleep")
			g, m := setUpAlone(t)
			end := start(m)
			_, pids := leaveServer(g, m)
			revision := func() uint64 {
				return g.request(`managed_process_request{action:"snapshot"}`).GetManagedProcessResponse().GetSnapshot().GetRevision()
			}
			before := revision()
			m.restart(g, end)
			eventually(t, "both to end", func() bool { return !slices.ContainsFunc(pids, acptest.Running) })
			equal(t, revision() > before, true)
		})
	}
}
