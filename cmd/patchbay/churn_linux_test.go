package main

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/patchbay/patchbay/adapters/ws/jsonclient"
	"github.com/patchbay/patchbay/proto/pb"
)

// churn uses every kind of link once in a round. One agent, viewer and JSON client stay throughout,
// since what a link hoards shows only while it lives. The others leave without a goodbye.
type churn struct {
	t       *testing.T
	address string
	rounds  int
	agents  [3]agent
	viewer  link
	script  *script
}

func startChurn(t *testing.T, address string) *churn {
	c := &churn{t: t, address: address, script: connectScript(t, address)}
	c.viewer = c.browser()
	return c
}

func (c *churn) browser() link {
	l := dial(c.t, "ws://"+c.address+"/ws/v2")
	l.writeText(new(pb.WebClientFrame), `hello{protocol_version:2 token:%q}`, token)
	return l
}

func (c *churn) round() {
	n := c.rounds
	c.rounds++
	// The first agent stays, the second is taken over, and the third hangs up.
	which := n % len(c.agents)
	id, old := fmt.Sprint("agent-", which), c.agents[which]
	if old.Conn == nil || which > 0 {
		c.agents[which] = connectAgentAs(c.t, c.address, id)
	}
	if old.Conn != nil && which > 0 {
		old.Close()
	}
	a := c.agents[which]
	if a.conversation = fmt.Sprint("old-", n%4); n%10 == 0 {
		a.conversation = fmt.Sprint("new-", n)
	}
	slug := fmt.Sprintf("the-slug-of-round-%014d", n)
	a.writeText(new(pb.AgentClientFrame), `envelope{settings_sync{settings_json:%q}}`, `{"remote":{"enableWebTerminal":true,"enableWebTunnels":true}}`)
	a.writeText(new(pb.AgentClientFrame), `envelope{tunnel_desired{tunnels{id:"site-%d" slug_hint:%q target_url:"http://localhost:3000"}}}`, n, slug)
	a.writeText(new(pb.AgentClientFrame), `envelope{terminal_event{kind:"created" session_id:"shell-%d" session{id:"shell-%[1]d" kind:"local"}}}`, n)
	c.chat(a, id, n)
	c.terminal(id, n)
	c.visit(a, slug)
	a.writeText(new(pb.AgentClientFrame), `envelope{terminal_event{kind:"closed" session_id:"shell-%d"}}`, n)
	if which == 2 {
		a.Close()
	}
}

func (c *churn) chat(a agent, id string, n int) {
	guest, visitor, frame := c.browser(), connectScript(c.t, c.address), new(pb.WebServerFrame)
	defer guest.Close()
	defer visitor.Close()
	for _, l := range []link{guest, c.viewer} {
		l.writeText(new(pb.WebClientFrame), `request_id:"watch" agent_id:%q chat_subscribe{conversation_id:%q after_seq:%d}`, id, a.conversation, int64(1<<40))
		l.readUntil(frame, func() bool { return frame.GetChatSubscribed() != nil })
	}
	key := fmt.Sprint("key-", n)
	sender := []*script{visitor, nil, c.script, nil, nil}[n%5]
	if sender == nil {
		guest.writeText(new(pb.WebClientFrame), `request_id:"ask" agent_id:%q chat_command{type:"chat.submit" request{conversation_id:%q client_request_id:%q message:"count"}}`, id, a.conversation, key)
	} else {
		_, _ = sender.Request("chat.send", map[string]string{"sessionKey": "agent:" + id + ":" + a.conversation, "message": "count", "idempotencyKey": key})
	}
	command := a.serveUntil(func(e *pb.GatewayEnvelope) bool {
		if e.GetHistoryGet() != nil {
			a.send(&pb.AgentEnvelope{RequestId: e.RequestId, Payload: &pb.AgentEnvelope_HistoryGetResp{HistoryGetResp: &pb.HistoryGetResponse{}}})
		}
		return isCommand(e)
	})
	if command == nil {
		c.t.Fatalf("round %d: no command", n)
	}
	a.count(command.RequestId, 10)
	a.finish(command.RequestId, 11, strings.Repeat("12345678910", 200))
	for _, l := range []link{guest, c.viewer} {
		l.readUntil(frame, func() bool {
			payload := string(frame.GetChatEvent().GetPayloadJson())
			return strings.Contains(payload, `"run_finished"`) && strings.Contains(payload, command.RequestId)
		})
	}
	c.viewer.writeText(new(pb.WebClientFrame), `request_id:"leave" agent_id:%q chat_unsubscribe{conversation_id:%q}`, id, a.conversation)
	if sender != nil {
		sender.readUntil(func(f jsonclient.Frame) bool {
			return strings.Contains(string(f.Payload), `"state":"final"`) && strings.Contains(string(f.Payload), `"`+key+`"`)
		})
		sender.heard, sender.text = nil, ""
	}
}

func (c *churn) terminal(id string, n int) {
	frame := new(pb.TerminalServerFrame)
	join := func(role pb.ClientRole) link {
		l := dial(c.t, "ws://"+c.address+"/ws/v2/terminal")
		l.writeText(new(pb.TerminalClientFrame), `hello{protocol_version:2 role:%v agent_id:%q token:%q}`, role, id, token)
		l.readUntil(frame, func() bool { return frame.GetHello().GetOk() })
		return l
	}
	host, guest := join(pb.ClientRole_CLIENT_ROLE_AGENT), join(pb.ClientRole_CLIENT_ROLE_BROWSER)
	defer host.Close()
	defer guest.Close()
	guest.writeText(new(pb.TerminalClientFrame), `frame{kind:"attach" session_id:"shell-%d" stream_id:"stream-%[1]d"}`, n)
	host.readUntil(frame, func() bool { return frame.GetFrame().GetKind() == "attach" })
	host.writeText(new(pb.TerminalClientFrame), `frame{kind:"output" session_id:"shell-%d" data:%q}`, n, strings.Repeat("x", 4096))
	guest.readUntil(frame, func() bool { return len(frame.GetFrame().GetData()) == 4096 })
}

// visit fetches a page through a tunnel, and gives up on a second one.
func (c *churn) visit(a agent, slug string) {
	for _, patient := range []bool{true, false} {
		conn, err := net.Dial("tcp", c.address)
		if err != nil {
			c.t.Fatal(err)
		}
		fmt.Fprintf(conn, "GET /t/%s/ HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", slug, c.address)
		stream := a.serveUntil(func(e *pb.GatewayEnvelope) bool {
			return e.GetTunnelFrame().GetKind() == pb.TunnelFrameKind_TUNNEL_FRAME_KIND_HTTP_REQUEST_END
		}).GetTunnelFrame().GetStreamId()
		if patient {
			for _, part := range []string{`START status:200 headers{name:"Content-Type" value:"text/html"}`, `BODY body:"<a href=/next>next</a>"`, "END"} {
				a.writeText(new(pb.AgentClientFrame), `envelope{tunnel_frame{stream_id:%q kind:TUNNEL_FRAME_KIND_HTTP_RESPONSE_%s}}`, stream, part)
			}
			if page, _ := io.ReadAll(conn); !strings.Contains(string(page), slug+"/next") {
				c.t.Fatalf("got %q through the tunnel", page)
			}
		}
		conn.Close()
	}
}
