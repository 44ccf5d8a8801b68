package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/patchbay/patchbay/adapters/ws/jsonclient"
	"github.com/patchbay/patchbay/proto/pb"
)

// script is a client of the JSON link, which notes the run events that it reads.
type script struct {
	t *testing.T
	*jsonclient.Conn
	Close func()
	// heard has each lifecycle phase and chat terminal. text is the chat deltas added up.
	heard []string
	text  string
}

func connectScript(t *testing.T, address string) *script {
	t.Helper()
	conn, err := jsonclient.Config{URL: "http://" + address, Token: token, Scopes: []string{"operator.write"}}.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	s := &script{t: t, Conn: conn, Close: sync.OnceFunc(conn.Close)}
	t.Cleanup(s.Close)
	return s
}

// send ignores failure, which shows in the read that follows.
func (s *script) send(method string) (id string) {
	id, _ = s.Request(method, map[string]string{"sessionKey": "c", "message": "count", "idempotencyKey": "key"})
	return id
}

// readUntil returns the payload of the frame after which done holds.
func (s *script) readUntil(done func(jsonclient.Frame) bool) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	for {
		frame, err := s.Next(ctx)
		if err != nil || frame.Error != nil {
			s.t.Fatalf("got %v, %v after %q and %v", err, frame.Error, s.text, s.heard)
		}
		var event struct {
			RunID, Stream, State, DeltaText string
			Data                            struct{ Phase string }
		}
		switch _ = json.Unmarshal(frame.Payload, &event); {
		case event.State == "delta":
			s.text += event.DeltaText
		case event.State != "" || event.Stream != "" && event.Stream != "assistant":
			s.heard = append(s.heard, event.RunID+" "+event.State+event.Data.Phase)
		}
		if done(frame) {
			return string(frame.Payload)
		}
	}
}

func (s *script) expect(id, part string) {
	s.t.Helper()
	if got := s.readUntil(func(f jsonclient.Frame) bool { return f.ID == id }); !strings.Contains(got, part) {
		s.t.Fatalf("got %s, want %s in it", got, part)
	}
}

func (a agent) answerHistory(messages string) {
	request := a.serveUntil(func(e *pb.GatewayEnvelope) bool { return e.GetHistoryGet() != nil })
	a.send(&pb.AgentEnvelope{RequestId: request.GetRequestId(), Payload: &pb.AgentEnvelope_HistoryGetResp{HistoryGetResp: &pb.HistoryGetResponse{MessagesJson: messages}}})
}

// count reports a run as started, and says the numbers from 1 to last.
func (a agent) count(runID string, last uint64) {
	a.send(&pb.AgentEnvelope{RequestId: runID, Payload: &pb.AgentEnvelope_ChatControl{ChatControl: &pb.ChatControlEvent{Type: "started", ConversationId: a.conversation}}})
	for seq := range last {
		a.say(runID, seq+1)
		a.serveUntil(isAck)
	}
}

func (a agent) finish(runID string, seq uint64, text string) {
	entries := fmt.Appendf(nil, `[{"kind":"assistant","text":%q}]`, text)
	terminal := &pb.ChatIngressTerminal{
		CoversThroughSeq: seq - 1, Revision: 1, State: "completed", ContentComplete: true,
		CompressedProjection: zstd.EncodeTo(nil, entries), UncompressedBytes: uint64(len(entries)), Sha256: fmt.Sprintf("%x", sha256.Sum256(entries)),
	}
	a.send(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: &pb.ChatIngressBatch{
		RunId: runID, ConversationId: a.conversation, FirstSeq: seq, Records: []*pb.ChatIngressRecord{{Payload: &pb.ChatIngressRecord_Terminal{Terminal: terminal}}},
	}}})
	a.serveUntil(isAck)
}

func TestJSONClientMeetsARunWhereKill9LeftIt(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	p := serve(t, home)
	a, s := connectAgent(t, p.address()), connectScript(t, p.address())
	s.send("chat.send")
	a.answerHistory("")
	runID := a.serveUntil(isCommand).GetRequestId()
	a.count(runID, 3)
	s.readUntil(func(jsonclient.Frame) bool { return s.text == "123" })
	p.kill()

	p = serve(t, home)
	s, a = connectScript(t, p.address()), connectAgent(t, p.address())
	id := s.send("chat.history")
	a.answerHistory("")
	s.expect(id, `"inFlightRun":{"runId":"key","text":"123"}`)
	s.expect(s.send("chat.send"), `"status":"in_flight"`)
	id = s.send("agent")
	s.expect(id, `"status":"accepted"`)

	// The agent says it all again, and its end twice.
	a.count(runID, 5)
	a.finish(runID, 6, "12345")
	a.finish(runID, 6, "12345")
	s.expect(id, `"payloads":[{"text":"12345"}]`)
	s.expect(s.send("chat.send"), `"status":"ok"`)
	if heard := strings.Join(s.heard, ", "); s.text != "45" || heard != "key end, key final" {
		t.Errorf("got deltas %q and %q, want 45 and one end and final", s.text, heard)
	}
}
