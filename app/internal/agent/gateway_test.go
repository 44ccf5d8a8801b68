package agent_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

const token = "token-0123456789"

// gateway is a scripted gateway that keeps ingress cursors as a viewer would see them.
type gateway struct {
	t   *testing.T
	url string

	mu      sync.Mutex // guards the fields below, and writes to the socket
	changed chan struct{}
	socket  *websocket.Conn
	away    bool // refuses connections
	deaf    bool // loses ingress records
	hellos  []*pb.ClientHello
	heard   []*pb.AgentEnvelope
	runs    map[string]*runView
}

type runView struct {
	conversation string
	committed    uint64
	repeats      int
	text         string
	events       []event
	checkpoints  int
	entries      []entry
	terminal     *pb.ChatIngressTerminal
	pieces       []byte
}

type event struct {
	Type, Text, ID, Name, Reason string
	MessageID                    string             `json:"message_id"`
	MessageRef                   *pb.ChatMessageRef `json:"message_ref"`
	Arguments                    map[string]any
	IsError                      bool
}

type entry struct{ Kind, Text string }

func startGateway(t *testing.T) *gateway {
	g := &gateway{t: t, changed: make(chan struct{}), runs: map[string]*runView{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/sub/ws/v2/agent", g.serve)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	g.url = server.URL + "/sub/"
	return g
}

// with runs f under the lock, and wakes whoever waits.
func (g *gateway) with(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
	close(g.changed)
	g.changed = make(chan struct{})
}

func (g *gateway) await(what string, condition func() bool) {
	g.t.Helper()
	deadline := time.After(30 * time.Second)
	for {
		g.mu.Lock()
		met, changed := condition(), g.changed
		g.mu.Unlock()
		if met {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			g.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (g *gateway) serve(w http.ResponseWriter, r *http.Request) {
	var away bool
	if g.with(func() { away = g.away }); away {
		http.Error(w, "away", http.StatusServiceUnavailable)
		return
	}
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	defer g.with(func() {
		if g.socket == socket {
			g.socket = nil
		}
	})
	for {
		_, data, err := socket.ReadMessage()
		frame := &pb.AgentClientFrame{}
		if err != nil || proto.Unmarshal(data, frame) != nil {
			return
		}
		g.with(func() {
			if hello := frame.GetHello(); hello != nil {
				g.socket, g.hellos = socket, append(g.hellos, hello)
				answer := &pb.ServerHello{Ok: hello.GetToken() == token, Message: "unauthorized", Capabilities: []string{"CHAT_INGRESS_V1"}}
				g.write(&pb.AgentServerFrame{Payload: &pb.AgentServerFrame_Hello{Hello: answer}})
			} else if g.socket == socket {
				g.receive(frame.GetEnvelope(), len(data))
			}
		})
	}
}

func (g *gateway) write(frame *pb.AgentServerFrame) {
	if data, _ := proto.Marshal(frame); g.socket != nil {
		_ = g.socket.WriteMessage(websocket.BinaryMessage, data)
	}
}

func (g *gateway) push(envelope *pb.GatewayEnvelope) {
	g.write(&pb.AgentServerFrame{Payload: &pb.AgentServerFrame_Envelope{Envelope: envelope}})
}

// hangUp closes the link, with a close frame if code is not 0.
func (g *gateway) hangUp(code int) {
	if code != 0 {
		_ = g.socket.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""))
	} else {
		_ = g.socket.Close()
	}
	g.socket = nil
}

func (g *gateway) run(id string) *runView {
	if g.runs[id] == nil {
		g.runs[id] = &runView{}
	}
	return g.runs[id]
}

func (g *gateway) receive(envelope *pb.AgentEnvelope, size int) {
	g.heard = append(g.heard, envelope)
	batch, piece := envelope.GetChatIngressBatch(), envelope.GetChatIngressFragment()
	if (batch != nil || piece != nil) && (size > 64<<10 || len(batch.GetRecords()) > 64) {
		g.t.Errorf("got an ingress frame of %d bytes and %d records", size, len(batch.GetRecords()))
	}
	if g.deaf {
		return
	}
	if batch != nil {
		g.apply(batch)
	}
	if piece != nil {
		run := g.run(piece.GetRunId())
		if piece.GetFragmentIndex() == 0 {
			run.pieces = nil
		}
		if run.pieces = append(run.pieces, piece.GetEncodedRecordChunk()...); piece.GetFragmentIndex()+1 == piece.GetFragmentCount() {
			record := &pb.ChatIngressRecord{}
			g.verify(proto.Unmarshal(run.pieces, record), run.pieces, piece.GetEncodedRecordBytes(), piece.GetSha256())
			g.apply(&pb.ChatIngressBatch{RunId: piece.GetRunId(), ConversationId: piece.GetConversationId(), FirstSeq: piece.GetSourceSeq(), Records: []*pb.ChatIngressRecord{record}})
		}
	}
	for _, resume := range envelope.GetChatIngressResume().GetRuns() {
		switch run := g.run(resume.GetRunId()); {
		case run.terminal != nil || run.committed+1 >= resume.GetNextSeq():
			g.ack(resume.GetRunId(), pb.ChatIngressAck_CONTINUE, "")
		case resume.GetReplayFromSeq() > 0 && resume.GetReplayFromSeq() <= run.committed+1:
			g.ack(resume.GetRunId(), pb.ChatIngressAck_REPLAY_FROM_EXPECTED, "sequence_gap")
		default:
			g.ack(resume.GetRunId(), pb.ChatIngressAck_SEND_CHECKPOINT, "checkpoint_required")
		}
	}
}

type projection interface {
	GetCompressedProjection() []byte
	GetUncompressedBytes() uint64
	GetSha256() string
	GetCoversThroughSeq() uint64
}

func (g *gateway) apply(batch *pb.ChatIngressBatch) {
	run := g.run(batch.GetRunId())
	run.conversation = batch.GetConversationId()
	for i, record := range batch.GetRecords() {
		seq := batch.GetFirstSeq() + uint64(i)
		switch {
		case seq <= run.committed:
			run.repeats++
			continue
		case run.terminal != nil:
			g.ack(batch.GetRunId(), pb.ChatIngressAck_REJECTED, "terminal_already_committed")
			return
		case record.GetCheckpoint() != nil:
			run.checkpoints++
			g.project(run, seq, record.GetCheckpoint())
		case record.GetTerminal() != nil:
			run.terminal = record.GetTerminal()
			g.project(run, seq, run.terminal)
		case seq > run.committed+1:
			g.ack(batch.GetRunId(), pb.ChatIngressAck_SEND_CHECKPOINT, "checkpoint_required")
			return
		case record.GetDelta() != nil:
			var e event
			if err := json.Unmarshal([]byte(record.GetDelta().GetEventJson()), &e); err != nil {
				g.t.Error(err)
			}
			if run.events = append(run.events, e); e.Type == "token" {
				run.text += e.Text
			}
		}
		run.committed = seq
	}
	g.ack(batch.GetRunId(), pb.ChatIngressAck_CONTINUE, "")
}

func (g *gateway) project(run *runView, seq uint64, p projection) {
	plain, err := zstd.DecodeTo(nil, p.GetCompressedProjection())
	g.verify(err, plain, p.GetUncompressedBytes(), p.GetSha256())
	run.entries, run.text = nil, ""
	if err := json.Unmarshal(plain, &run.entries); err != nil || p.GetCoversThroughSeq() != seq-1 {
		g.t.Errorf("projection %d covers %d: %v", seq, p.GetCoversThroughSeq(), err)
	}
	for _, e := range run.entries {
		if e.Kind == "assistant" {
			run.text += e.Text
		}
	}
}

func (g *gateway) verify(err error, data []byte, size uint64, hash string) {
	if sum := sha256.Sum256(data); err != nil || uint64(len(data)) != size || hex.EncodeToString(sum[:]) != hash {
		g.t.Errorf("got %d bytes that do not match their size %d or hash: %v", len(data), size, err)
	}
}

func (g *gateway) ack(runID string, action pb.ChatIngressAck_Action, code string) {
	run := g.run(runID)
	g.push(&pb.GatewayEnvelope{Payload: &pb.GatewayEnvelope_ChatIngressAck{ChatIngressAck: &pb.ChatIngressAck{
		RunId: runID, CommittedThrough: run.committed, ExpectedNext: run.committed + 1, Action: action, ErrorCode: code, TerminalCommitted: run.terminal != nil,
	}}})
}

// awaitEnvelope returns the first envelope that matches, past or future.
func (g *gateway) awaitEnvelope(what string, match func(*pb.AgentEnvelope) bool) (found *pb.AgentEnvelope) {
	g.t.Helper()
	g.await(what, func() bool {
		if at := slices.IndexFunc(g.heard, match); at >= 0 {
			found = g.heard[at]
		}
		return found != nil
	})
	return found
}
