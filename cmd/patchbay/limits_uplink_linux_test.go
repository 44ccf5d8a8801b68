package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/klauspost/compress/zstd"

	"github.com/patchbay/patchbay/proto/pb"
)

// These are the limits of an agent that Patchbay's gateway would not let a client reach.
var uplinkLimits = []limit[func(*uplink) string]{
	{"message from the gateway", "read limit exceeded", func(u *uplink) string {
		u.endAfter(websocket.BinaryMessage, make([]byte, 64*mib+1))
		u.accept(64 * mib)
		return u.agent.await(`(.*read limit.*)`)[0]
	}},
	{"reply to the gateway", "^413 .*limit of 1048576 bytes", func(u *uplink) string {
		u.Close()
		u.accept(mib)
		u.put("a.txt", xs(mib))
		return agentsRefusal(u.request(`fs_read_editable_text{path:"a.txt"}`))
	}},
	{"requests at once", "^429 .*serving 32 requests", func(u *uplink) string {
		arrived, target := u.deafServer()
		for i := range 32 {
			u.tell(`request_id:"%d" provider_models{provider_type:"codex" base_url:%q}`, i, target)
			arrived()
		}
		answer := agentsRefusal(u.request(`fs_roots{}`))
		u.Close()
		u.accept(64 * mib)
		return answer
	}},
	{"files in a request", "At most 256 files", func(u *uplink) string {
		return edge(u.t, 256, func(n int) string {
			return agentsRefusal(u.request(`upload_readable_files{workdir:%q %s}`, u.root, numbered(n, `files{file_name:"%d.txt" content:"text"}`, "")))
		})
	}},
	{"open requests to servers", "^stream 640: .*too many", func(u *uplink) string { return u.visits(640+1, 0) }},
	{"request that a server does not read", "^stream 0: .*backlog", func(u *uplink) string { return u.visits(1, 56) }},
	{"requests that servers do not read", "^stream [34]: .*backlog", func(u *uplink) string { return u.visits(5, 36) }},
	{"records that wait for the gateway", "^10000 pieces at the end; deltas left out: true$", unacknowledged},
}

// uplink is a scripted gateway's end of a real agent's link.
type uplink struct {
	link
	*host
	dialled chan *websocket.Conn
}

func startUplink(t *testing.T) *uplink {
	u := &uplink{link: link{t: t}, dialled: make(chan *websocket.Conn, 8)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/ws/v2/agent" {
			http.NotFound(w, r)
		} else if socket, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			u.dialled <- socket
		}
	}))
	t.Cleanup(server.Close)
	u.host = startHost(t, server.URL)
	u.accept(64 * mib)
	return u
}

func (u *uplink) accept(maxMessageBytes int) {
	eventually(u.t, "the agent to dial", func() bool { return len(u.dialled) > 0 })
	socket := <-u.dialled
	u.t.Cleanup(func() { socket.Close() })
	u.Conn = socket
	u.writeText(new(pb.AgentServerFrame), `hello{ok:true capabilities:"CHAT_INGRESS_V1" max_message_bytes:%d}`, maxMessageBytes)
}

func (u *uplink) tell(envelope string, args ...any) {
	u.writeText(new(pb.AgentServerFrame), "envelope{"+envelope+"}", args...)
}

func (u *uplink) await(wanted func(*pb.AgentEnvelope) bool) *pb.AgentEnvelope {
	u.t.Helper()
	frame := new(pb.AgentClientFrame)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if must(u.t, u.read(frame)); wanted(frame.GetEnvelope()) {
			return frame.GetEnvelope()
		}
	}
	u.t.Fatal("gave up waiting for an envelope")
	return nil
}

func (u *uplink) request(arm string, args ...any) *pb.AgentEnvelope {
	u.tell(`request_id:"r" `+arm, args...)
	return u.await(func(e *pb.AgentEnvelope) bool { return e.GetRequestId() == "r" })
}

// unacknowledged lets a run say all its pieces before it acknowledges any.
func unacknowledged(u *uplink) string {
	const pieces = 10000
	u.tell(`request_id:"run" chat_command{type:"chat.submit" request{client_request_id:"k" message:%q}}`,
		strings.Repeat("say ~;think ~;", pieces/2)+"sh : >done")
	eventually(u.t, "the engine", func() bool { return exists(u.root + "/done") })
	for deltas := 0; ; {
		batch := u.await(func(e *pb.AgentEnvelope) bool { return e.GetChatIngressBatch() != nil }).GetChatIngressBatch()
		for _, record := range batch.Records {
			if end := record.GetTerminal(); end != nil {
				whole, _ := zstd.DecodeTo(nil, end.CompressedProjection)
				_, answer, _ := strings.Cut(string(whole), ">done")
				return fmt.Sprintf("%s pieces at the end; deltas left out: %v", countZs(answer), deltas < pieces)
			} else if record.GetDelta() != nil {
				deltas++
			}
		}
		u.tell(`chat_ingress_ack{run_id:"run" conversation_id:%q action:CONTINUE committed_through:%d}`, batch.ConversationId, batch.FirstSeq+uint64(len(batch.Records))-1)
	}
}

// deafServer takes connections and reads none. arrived waits for one.
func (u *uplink) deafServer() (arrived func(), url string) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(u.t, err)
	u.t.Cleanup(func() { listener.Close() })
	return func() {
		_ = listener.SetDeadline(time.Now().Add(patience))
		conn, err := listener.Accept()
		must(u.t, err)
		u.t.Cleanup(func() { conn.Close() })
	}, "http://" + listener.Addr().String()
}

// visits begins requests to a deaf server, and returns the first failure. The kernel's buffers take a few MiB of each.
func (u *uplink) visits(streams, mibEach int) string {
	_, target := u.deafServer()
	u.must(agentsRefusal(u.request(newTunnel+`target_url:%q}`, target)))
	for i := range streams {
		u.tell(`tunnel_frame{stream_id:"%d" kind:TUNNEL_FRAME_KIND_HTTP_REQUEST_START target_url:%q method:"POST" path:"/"}`, i, target)
		body := &pb.TunnelFrame{StreamId: fmt.Sprint(i), Kind: pb.TunnelFrameKind_TUNNEL_FRAME_KIND_HTTP_REQUEST_BODY, Body: make([]byte, mib)}
		for range mibEach {
			u.write(&pb.AgentServerFrame{Payload: &pb.AgentServerFrame_Envelope{Envelope: &pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_TunnelFrame{TunnelFrame: body}}}})
		}
	}
	failure := u.await(func(e *pb.AgentEnvelope) bool { return e.GetTunnelFrame().GetError() != "" }).GetTunnelFrame()
	return fmt.Sprintf("stream %s: %s", failure.StreamId, failure.Error)
}
