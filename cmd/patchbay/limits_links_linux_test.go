package main

import (
	"fmt"
	"strings"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

var linkLimits = []limit[attempt]{
	{"browser connections", "503 too many browser", connections("/ws/v2", 128, func(int) proto.Message { return browserHello })},
	{"agent connections", "503 too many agent", connections("/ws/v2/agent", 256-1, func(i int) proto.Message { return agentHello(fmt.Sprint("agent-", i)) })},
	{"terminal connections", "503 too many terminal", connections("/ws/v2/terminal", 512, func(int) proto.Message { return terminalHello(pb.ClientRole_CLIENT_ROLE_BROWSER) })},
	{"sockets without a hello", "^the oldest: .*1006.*; the next: taken", strangers},
	{"texts before the hello", "hello frame is required", func(a agent, address string) string {
		return edge(a.t, 16, func(messages int) string {
			l := dial(a.t, "ws://"+address+"/ws/v2")
			for range messages - 1 {
				_ = l.WriteMessage(websocket.TextMessage, []byte("skipped"))
			}
			return l.greet(browserHello)
		})
	}},
	{"failed sign-ins on a link", "1013.*too many failed sign-ins", func(a agent, address string) string {
		return tooFast(a.t, 50, 1, "unauthorized", func() string {
			return dial(a.t, "ws://"+address+"/ws/v2").greet(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: "wrong"}}})
		})
	}},
	{"agent id", "256 bytes", func(a agent, address string) string {
		return edge(a.t, 256, func(n int) string { return dial(a.t, "ws://"+address+"/ws/v2/agent").greet(agentHello(xs(n))) })
	}},
	{"agent's capabilities", "^32$", func(a agent, address string) string {
		a.must(dial(a.t, "ws://"+address+"/ws/v2/agent").greet(agentHello(agentID, strings.Fields(numbered(33, "PATCHBAY_%d", " "))...)))
		return fmt.Sprint(len(connectBrowser(a.t, address).ask(`status_get{}`).GetStatus().GetAgentCapabilities()))
	}},
	{"requests that an agent does not read", "not keeping up", func(a agent, address string) string {
		var last *browser
		for range 2 {
			last = connectBrowser(a.t, address)
			for range 15 {
				last.send(`agent_request{fs_write_text{content:%q}}`, xs(3*mib))
			}
			last.ask(`status_get{}`)
		}
		return last.try(`agent_request{fs_write_text{content:%q}}`, xs(3*mib))
	}},
	{"terminal attachments", "at most 256 terminal attachments", func(a agent, address string) string {
		host, guest := terminalPair(a, address)
		oneTooMany(a.t, 256-1, func(i int) string { return attach(host, guest, fmt.Sprint(i)) })
		guest.writeText(new(pb.TerminalClientFrame), `frame{kind:"attach" session_id:"one more" stream_id:"one more"}`)
		return guest.terminalFrame("error").Error
	}},
	{"terminal ids", "256 bytes", func(a agent, address string) string {
		host, guest := terminalPair(a, address)
		attach(host, guest, xs(256))
		guest.writeText(new(pb.TerminalClientFrame), `frame{kind:"attach" session_id:%q stream_id:"s"}`, xs(257))
		return guest.terminalFrame("error").Error
	}},
	{"terminal output that a viewer does not read", "close 1013", func(a agent, address string) string {
		host, guest := terminalPair(a, address)
		attach(host, guest, "shell")
		for range 24 {
			host.write(&pb.TerminalClientFrame{Payload: &pb.TerminalClientFrame_Frame{Frame: &pb.TerminalStreamFrame{Kind: "output", SessionId: "shell", Data: make([]byte, mib)}}})
		}
		return guest.end()
	}},
}

func agentHello(id string, capabilities ...string) proto.Message {
	return &pb.AgentClientFrame{Payload: &pb.AgentClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token, AgentId: id, Capabilities: capabilities}}}
}

// greet returns the answer to a hello, on any of the protobuf links.
func (l link) greet(hello proto.Message) string {
	l.write(hello)
	var answer interface {
		proto.Message
		GetHello() *pb.ServerHello
	} = new(pb.AgentServerFrame)
	if _, isBrowser := hello.(*pb.WebClientFrame); isBrowser {
		answer = new(pb.WebServerFrame)
	}
	if err := l.read(answer); err != nil {
		return err.Error()
	} else if !answer.GetHello().GetOk() {
		return answer.GetHello().GetMessage()
	}
	return taken
}

// connections fills an endpoint, and demands that a slot which is given back can be used.
func connections(path string, most int, hello func(int) proto.Message) attempt {
	return func(a agent, address string) string {
		var last link
		answer := oneTooMany(a.t, most, func(i int) string {
			l, answer := open(a.t, address+path)
			if answer == taken {
				last, answer = l, l.greet(hello(i))
			}
			return answer
		})
		last.Close()
		eventually(a.t, "a free slot", func() bool {
			_, answer := open(a.t, address+path)
			return answer == taken
		})
		return answer
	}
}

func strangers(a agent, address string) string {
	var silent []link
	for range 1024 + 1 {
		silent = append(silent, dial(a.t, "ws://"+address+"/ws/v2"))
	}
	return fmt.Sprintf("the oldest: %s; the next: %s", silent[0].end(), silent[1].greet(browserHello))
}

func joinTerminal(l link, role pb.ClientRole) link {
	l.must(l.greet(terminalHello(role)))
	return l
}

func terminalPair(a agent, address string) (host, guest link) {
	a.tell(`settings_sync{settings_json:'{"remote":{"enableWebTerminal":true,"enableWebSshTerminal":true}}'}`)
	a.settle()
	url := "ws://" + address + "/ws/v2/terminal"
	return joinTerminal(dial(a.t, url), pb.ClientRole_CLIENT_ROLE_AGENT), joinTerminal(dial(a.t, url), pb.ClientRole_CLIENT_ROLE_BROWSER)
}

func attach(host, guest link, id string) string {
	guest.writeText(new(pb.TerminalClientFrame), `frame{kind:"attach" session_id:%q stream_id:%[1]q}`, id)
	host.terminalFrame("attach")
	return taken
}

func (l link) terminalFrame(kind string) *pb.TerminalStreamFrame {
	l.t.Helper()
	frame := new(pb.TerminalServerFrame)
	l.readUntil(frame, func() bool { return frame.GetFrame().GetKind() == kind })
	return frame.GetFrame()
}
