package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/proto/pb"
)

var tunnelLimits = []limit[attempt]{
	{"tunnels", "^37 listed, 5 served; .*at most 5 tunnels", listed(numbered(100, `tunnels{id:"%d" target_url:"http://localhost:3000"}`, ""))},
	{"tunnel's name and id", "^2 listed, 1 served; .*4096 bytes", listed(fmt.Sprintf(`tunnels{id:%q name:%[1]q target_url:%[3]q} tunnels{id:"b" name:%[2]q target_url:%[3]q} tunnels{id:%[2]q target_url:%[3]q}`,
		xs(4096), xs(4097), "http://localhost:3000"))},
	{"tunnel request", "413", func(a agent, address string) string {
		path := a.publish(agentID, 1)[0]
		a.answerAll(nil)
		return post(path, "text/plain", "", 32*mib+1)(a, address)
	}},
	{"requests of a tunnel", "^503 ", func(a agent, address string) string {
		path := a.publish(agentID, 1)[0]
		return heldRequests(a, 128, isTunnelFrame("HTTP_REQUEST_END"), func(int) string { return answerOf(fetch(a.t, "GET", address+path, nil)) })
	}},
	{"sockets of all tunnels", "^503 ", func(a agent, address string) string {
		var paths []string
		for i := range 7 {
			id := fmt.Sprint("agent-", i)
			host := connectAgentAs(a.t, address, id)
			paths = append(paths, host.publish(id, 5)...)
			host.acceptSockets()
		}
		return oneTooMany(a.t, 4096, func(i int) string {
			_, answer := open(a.t, address+paths[i/128])
			return answer
		})
	}},
	{"visitor's headers", "^431 ", func(a agent, address string) string {
		return answerOf(fetch(a.t, "GET", address+a.publish(agentID, 1)[0], nil, "X-Long", xs(128*kib)))
	}},
	{"tunnelled response's headers", "^502 ", func(a agent, address string) string {
		path := a.publish(agentID, 1)[0]
		answer := func(size int) string {
			return answerOf(a.visit(address+path, fmt.Sprintf(`headers{name:"X-Long" value:%q}`, xs(size)), nil))
		}
		a.must(answer(127 * kib))
		return answer(128 * kib)
	}},
	{"rewritten page", "^as it came$", func(a agent, address string) string {
		path := a.publish(agentID, 1)[0]
		return edge(a.t, 4*mib, func(n int) string {
			sent := fmt.Sprintf("%s%s", "<a href=/a>", xs(n-11))
			status, page := a.visit(address+path, htmlHeader, []byte(sent))
			if page == sent {
				return "as it came"
			}
			return answerOf(status, page)
		})
	}},
	{"gzip of a page past the cap", "^as it came$", func(a agent, address string) string {
		var member bytes.Buffer
		packer := gzip.NewWriter(&member)
		_, _ = io.Copy(packer, io.LimitReader(repeated('x'), 8*mib))
		_ = packer.Close()
		sent := bytes.Repeat(member.Bytes(), 256)
		if status, page := a.visit(address+a.publish(agentID, 1)[0], htmlHeader+`headers{name:"Content-Encoding" value:"gzip"}`, sent); page != string(sent) {
			return answerOf(status, page)
		}
		return "as it came"
	}},
	{"pages held of a tunnel", "^503 ", heldPages(1, 17)},
	{"pages held of all tunnels", "^503 ", heldPages(5, 13)},
	{"visitor's message", "close 1009", func(a agent, address string) string {
		path := a.publish(agentID, 1)[0]
		a.acceptSockets()
		return dial(a.t, "ws://"+address+path).endAfter(websocket.BinaryMessage, make([]byte, 16*mib+1))
	}},
	{"response that a visitor does not read", "^1 of 1 were cut$", unread(1, 48)},
	{"responses that visitors do not read", "^[12] of 6 were cut$", unread(6, 30)},
}

const htmlHeader = `headers{name:"Content-Type" value:"text/html"}`

// publish returns the paths of n new tunnels.
func (a agent) publish(id string, n int) (paths []string) {
	var specs string
	for i := range n {
		slug := fmt.Sprintf("%s-%0*d", id, 31-len(id), i)
		specs += fmt.Sprintf(`tunnels{id:%q slug_hint:%[1]q target_url:"http://localhost:3000"}`, slug)
		paths = append(paths, "/t/"+slug+"/")
	}
	a.desire(specs)
	return paths
}

func (a agent) desire(specs string) []*pb.TunnelStatus {
	a.tell(`tunnel_desired{%s}`, specs)
	return a.serveUntil(func(e *pb.GatewayEnvelope) bool { return len(e.GetTunnelState().GetTunnels()) > 0 }).GetTunnelState().GetTunnels()
}

func listed(specs string) attempt {
	return func(a agent, _ string) string {
		tunnels, served, reason := a.desire(specs), 0, ""
		for _, tunnel := range tunnels {
			if tunnel.Slug != "" {
				served++
			} else {
				reason = tunnel.GetLocal().GetError()
			}
		}
		return fmt.Sprintf("%d listed, %d served; %s", len(tunnels), served, reason)
	}
}

func isTunnelFrame(kind string) func(*pb.GatewayEnvelope) bool {
	return func(e *pb.GatewayEnvelope) bool {
		return strings.HasSuffix(e.GetTunnelFrame().GetKind().String(), kind)
	}
}

func (a agent) acceptSockets() {
	go a.serveUntil(func(e *pb.GatewayEnvelope) bool {
		if isTunnelFrame("WS_DIAL")(e) {
			a.tell(`tunnel_frame{stream_id:%q kind:TUNNEL_FRAME_KIND_WS_DIAL_OK}`, e.GetTunnelFrame().StreamId)
		}
		return false
	})
}

// respond begins the response to the next request, and returns its stream.
func (a agent) respond(headers string) string {
	stream := a.serveUntil(isTunnelFrame("HTTP_REQUEST_END")).GetTunnelFrame().GetStreamId()
	a.tell(`tunnel_frame{stream_id:%q kind:TUNNEL_FRAME_KIND_HTTP_RESPONSE_START status:200 %s}`, stream, headers)
	return stream
}

func (a agent) sendBody(stream string, body []byte) {
	a.send(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_TunnelFrame{TunnelFrame: &pb.TunnelFrame{StreamId: stream, Kind: pb.TunnelFrameKind_TUNNEL_FRAME_KIND_HTTP_RESPONSE_BODY, Body: body}}})
}

func (a agent) endBody(stream string) {
	a.tell(`tunnel_frame{stream_id:%q kind:TUNNEL_FRAME_KIND_HTTP_RESPONSE_END}`, stream)
}

// visit fetches target, which the agent serves.
func (a agent) visit(target, headers string, body []byte) (status int, text string) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		status, text = fetch(a.t, "GET", target, nil, "Accept-Encoding", "gzip")
	}()
	stream := a.respond(headers)
	a.sendBody(stream, body)
	a.endBody(stream)
	<-done
	return status, text
}

// heldPages begins pages of 4 MiB, and ends none. So the only answer is a refusal.
func heldPages(tunnels, each int) attempt {
	return func(a agent, address string) string {
		answers := make(chan string, tunnels*each)
		for _, path := range a.publish(agentID, tunnels) {
			for range each {
				go func() { answers <- answerOf(fetch(a.t, "GET", address+path, nil)) }()
				a.sendBody(a.respond(htmlHeader), make([]byte, 4*mib))
			}
		}
		return <-answers
	}
}

// unread sends whole responses before any visitor reads. The kernel's buffers take a few MiB of each.
func unread(visitors, mibEach int) attempt {
	return func(a agent, address string) string {
		path, cut := a.publish(agentID, 1)[0], 0
		sent, failures := make(chan struct{}), make(chan error, visitors)
		for range visitors {
			go func() {
				request, _ := http.NewRequestWithContext(a.t.Context(), http.MethodGet, "http://"+address+path, nil)
				response, err := http.DefaultClient.Do(request)
				if err == nil {
					defer response.Body.Close()
					<-sent
					_, err = io.Copy(io.Discard, response.Body)
				}
				failures <- err
			}()
			stream := a.respond("")
			for range mibEach {
				a.sendBody(stream, make([]byte, mib))
			}
			a.endBody(stream)
		}
		a.settle()
		close(sent)
		for range visitors {
			if <-failures != nil {
				cut++
			}
		}
		return fmt.Sprintf("%d of %d were cut", cut, visitors)
	}
}
