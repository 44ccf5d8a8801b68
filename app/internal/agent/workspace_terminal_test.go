//go:build unix

package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/acp/acptest"
	"github.com/patchbay/patchbay/proto/pb"
)

// terminalViewer joins a snapshot and the output after it, and fails on a gap.
type terminalViewer struct {
	browser
	names  string
	screen string
}

func (l *lab) viewTerminal(id string) *terminalViewer {
	v := &terminalViewer{browser: openBrowser(l.t, l.socketURL("/ws/v2/terminal")), names: fmt.Sprintf(`stream_id:"s" session_id:%q project_path_key:%q`, id, l.root)}
	sendText(v.browser, &pb.TerminalClientFrame{}, `hello{protocol_version:2 role:CLIENT_ROLE_BROWSER agent_id:"local" token:%q}`, token)
	v.next()
	return v
}

func (v *terminalViewer) frame(fields string, args ...any) {
	sendText(v.browser, &pb.TerminalClientFrame{}, "frame{%s %s}", v.names, fmt.Sprintf(fields, args...))
}

func (v *terminalViewer) next() *pb.TerminalStreamFrame {
	v.t.Helper()
	_, data, err := v.socket.ReadMessage()
	equal(v.t, err, nil)
	frame := &pb.TerminalServerFrame{}
	equal(v.t, proto.Unmarshal(data, frame), nil)
	return frame.GetFrame()
}

// attach returns the snapshot or the error. Output that came before it is in the snapshot, or follows on.
func (v *terminalViewer) attach() *pb.TerminalStreamFrame {
	v.frame(`kind:"attach"`)
	var early []*pb.TerminalStreamFrame
	answer := v.next()
	for ; answer.GetKind() == "output"; answer = v.next() {
		early = append(early, answer)
	}
	for _, frame := range append([]*pb.TerminalStreamFrame{answer}, early...) {
		v.draw(frame)
	}
	return answer
}

func (v *terminalViewer) draw(frame *pb.TerminalStreamFrame) {
	v.t.Helper()
	seen := len(v.screen) - int(frame.GetStartOffset())
	equal(v.t, []any{seen >= 0, frame.GetEndOffset() - frame.GetStartOffset()}, []any{true, uint64(len(frame.GetData()))})
	v.screen += string(frame.GetData()[min(seen, len(frame.GetData())):])
}

func (v *terminalViewer) shows(text string) {
	v.t.Helper()
	for !strings.Contains(v.screen, text) {
		v.draw(v.next())
	}
}

func TestATerminalOutlivesItsViewerAndIsShared(t *testing.T) {
	provide(t, "stty")
	t.Setenv("SIGN_IN", "#token="+token)
	l := startLab(t)
	control := func(action, fields string) *pb.AgentEnvelope {
		return l.request(`terminal_request{action:%q project_path_key:%q %s}`, action, l.root+"/", fields)
	}
	event := func(kind string) *pb.TerminalSession {
		return l.sees(func(f *pb.WebServerFrame) bool { return f.GetTerminalEvent().GetKind() == kind }).GetTerminalEvent().GetSession()
	}
	refusedWith(t, control("create", fmt.Sprintf("cwd:%q", l.root+"/data")), 400, "outside Patchbay's data")
	session := control("create", "").GetTerminalResponse().GetSession()
	named := fmt.Sprintf("session_id:%q ", session.GetId())
	equal(t, event("created").GetTitle(), "Terminal 1")

	first := l.viewTerminal(session.GetId())
	equal(t, first.attach().GetKind(), "snapshot")
	first.frame(`kind:"input" data:%q`, `echo "<$SIGN_IN>"; i=0; while [ $i -lt 3000 ]; do i=$((i+1)); echo "é $i"; done`+"\r")
	first.shows("<>\r\né 1\r\n")
	_ = first.socket.Close()

	var lines strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&lines, "é %d\r\n", i+1)
	}
	phone, laptop := l.viewTerminal(session.GetId()), l.viewTerminal(session.GetId())
	phone.attach()
	laptop.attach()
	phone.shows(lines.String())
	phone.frame(`kind:"resize" cols:9999 rows:30`)
	equal(t, event("resized").GetCols(), 400)
	phone.frame(`kind:"input" data:"stty size; exit 3\r"`)
	laptop.shows("30 400")
	contains(t, laptop.screen, lines.String(), true)
	equal(t, event("exit").GetExitCode(), 3)

	control("rename", named+`title:" build "`)
	equal(t, control("list", "").GetTerminalResponse().GetSessions()[0].GetTitle(), "build")
	contains(t, string(l.viewTerminal(session.GetId()).attach().GetData()), "30 400", true)
	control("close", named)
	event("closed")
	contains(t, l.viewTerminal(session.GetId()).attach().GetError(), "terminal session not found", true)
}

func TestATerminalOutlivesTheLinkButNotTheAgent(t *testing.T) {
	for _, ending := range []string{"stopped", "killed"} {
		t.Run(ending, func(t *testing.T) {
			provide(t)
			g, m := setUpAlone(t)
			m.config.Allow = "terminal"
			end := m.spawn
			if ending == "stopped" {
				end = func() func() { return m.start() }
			}
			stop := end()
			session := g.request(`terminal_request{action:"create" project_path_key:%q}`, m.in("")).GetTerminalResponse().GetSession()
			refusedWith(t, g.request(`terminal_request{action:"close" session_id:%q project_path_key:"/other"}`, session.GetId()), 403, "outside the requested project")
			g.with(func() {
				g.hangUp(0)
				g.heard = nil
			})
			g.awaitEnvelope("the session again", func(e *pb.AgentEnvelope) bool { return e.GetTerminalEvent().GetSessionId() == session.GetId() })
			pid := fmt.Sprint(session.GetPid())
			equal(t, acptest.Running(pid), true)
			stop()
			eventually(t, "the shell to end", func() bool { return !acptest.Running(pid) })
		})
	}
}
