package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/proto/pb"
)

const newTunnel = `tunnel_mutation{action:"create" `

var hostLimits = []limit[errand]{
	{"terminals", "its 32 terminals", func(m *machine) string {
		return oneTooMany(m.t, 32, func(int) string {
			return m.attempt(`terminal_request{action:"create" cwd:%q project_path_key:%[1]q}`, m.root)
		})
	}},
	{"terminal's size", "^400x200 20x6$", func(m *machine) string {
		large, small := m.terminal("cols:401 rows:201"), m.terminal("cols:19 rows:5")
		return fmt.Sprintf("%dx%d %dx%d", large.Cols, large.Rows, small.Cols, small.Rows)
	}},
	{"terminal's title", "200 characters", func(m *machine) string {
		return sizedText(200, `terminal_request{action:"rename" project_path_key:"`+m.root+`" session_id:"`+m.terminal("").Id+`" title:%q}`, "%s")(m)
	}},
	{"terminal's output a second, and scrollback", "^slowed: true; 1048576 kept$", func(m *machine) string {
		id, start := m.terminal("").Id, time.Now()
		m.typeInto(id, "head -c 5M /dev/zero; : >done\n")
		eventually(m.t, "the output", func() bool { return exists(m.root + "/done") })
		slowed := time.Since(start) > 3500*time.Millisecond
		late := m.terminalLink()
		late.writeText(new(pb.TerminalClientFrame), `frame{kind:"attach" session_id:%q stream_id:"late" project_path_key:%q max_bytes:%d}`, id, m.root, 8*mib)
		return fmt.Sprintf("slowed: %v; %d kept", slowed, len(late.terminalFrame("snapshot").Data))
	}},
	{"terminal's unread input", "2 MiB of input waiting", func(m *machine) string {
		id := m.terminal("").Id
		l := m.typeInto(id, "stty raw -echo; : >ready; sleep 60\n")
		eventually(m.t, "the program", func() bool { return exists(m.root + "/ready") })
		for range 4 + 1 {
			l.writeText(new(pb.TerminalClientFrame), `frame{kind:"input" session_id:%q stream_id:"s" project_path_key:%q data:%q}`, id, m.root, xs(500*kib))
		}
		return l.terminalFrame("error").Error
	}},
	{"previews", "at most 5 tunnels", func(m *machine) string {
		return repeatedRequest(5, newTunnel+`target_url:%q}`, m.server(http.NotFound)+"/%d")(m)
	}},
	{"preview's name", "1024 bytes", func(m *machine) string {
		return sizedText(1024, newTunnel+`target_url:"`+m.server(http.NotFound)+`" name:%q}`, "%s")(m)
	}},
	{"preview's address", "1024 bytes", func(m *machine) string {
		base := m.server(http.NotFound) + "/"
		return sizedText(1024-len(base), newTunnel+`target_url:%q}`, base+"%s")(m)
	}},
	{"server's headers", "^502 .*exceeded 262144 bytes", func(m *machine) string {
		return answerOf(fetch(m.t, "GET", m.expose(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Long", xs(256*kib)) }), nil))
	}},
	{"server's message", "^server: .*close 1009", func(m *machine) string {
		ended := make(chan string, 1)
		visitor := dial(m.t, "ws://"+m.expose(func(w http.ResponseWriter, r *http.Request) {
			if socket, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
				defer socket.Close()
				_ = socket.WriteMessage(websocket.BinaryMessage, make([]byte, 16*mib))
				ended <- link{m.t, socket}.endAfter(websocket.BinaryMessage, make([]byte, 16*mib+1))
			}
		}))
		_, _, err := visitor.ReadMessage()
		must(m.t, err)
		return "server: " + <-ended
	}},
}

func (m *machine) terminal(more string) *pb.TerminalSession {
	return m.request(`terminal_request{action:"create" cwd:%q project_path_key:%[1]q %s}`, m.root, more).GetTerminalResponse().GetSession()
}

func (m *machine) terminalLink() link {
	return joinTerminal(dial(m.t, "ws://"+m.address+"/ws/v2/terminal"), pb.ClientRole_CLIENT_ROLE_BROWSER)
}

// typeInto attaches as the stream "s", once the agent's own terminal link is up.
func (m *machine) typeInto(id, text string) link {
	l, frame := m.terminalLink(), new(pb.TerminalServerFrame)
	eventually(m.t, "a snapshot", func() bool {
		l.writeText(new(pb.TerminalClientFrame), `frame{kind:"attach" session_id:%q stream_id:"s" project_path_key:%q}`, id, m.root)
		l.readUntil(frame, func() bool { return frame.GetFrame().GetKind() == "snapshot" || frame.GetFrame().GetKind() == "error" })
		return frame.GetFrame().Kind == "snapshot"
	})
	l.writeText(new(pb.TerminalClientFrame), `frame{kind:"input" session_id:%q stream_id:"s" project_path_key:%q data:%q}`, id, m.root, text)
	return l
}

func (h *host) server(handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	h.agent.t.Cleanup(server.Close)
	return server.URL
}

// expose returns where a visitor finds a new server.
func (m *machine) expose(handler http.HandlerFunc) string {
	m.send(`agent_request{`+newTunnel+`target_url:%q}}`, m.server(handler))
	state := m.await(func(f *pb.WebServerFrame) bool { return len(f.GetTunnelState().GetTunnels()) > 0 }).GetTunnelState()
	return m.address + state.Tunnels[0].PublicPath
}
