package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

var sizeLimits = []limit[attempt]{
	{"hello", "close 1009", onLink("/ws/v2", nil, 16<<10+1)},
	{"browser message", "close 1009", onLink("/ws/v2", browserHello, 4*mib+1)},
	{"terminal message", "close 1009", onLink("/ws/v2/terminal", terminalHello(pb.ClientRole_CLIENT_ROLE_BROWSER), mib+1)},
	{"agent's terminal message", "close 1009", onLink("/ws/v2/terminal", terminalHello(pb.ClientRole_CLIENT_ROLE_AGENT), 16*mib+1)},
	{"agent message", "close 1009", func(a agent, _ string) string { return a.endAfter(websocket.BinaryMessage, make([]byte, 64*mib+1)) }},
	{"batch of empty records", "262144 fields", emptyElements("chat_ingress_batch", "records")},
	{"resume of empty runs", "262144 fields", emptyElements("chat_ingress_resume", "runs")},
	{"status of empty runs", "262144 fields", emptyElements("runtime_status", "active_runs")},
	{"list of empty tunnels", "262144 fields", emptyElements("tunnel_desired", "tunnels")},
	{"settings of many keys", "262144 fields", manySettings},
	{"records in a batch", "invalid_batch", records(4097, func(uint64) *pb.ChatIngressRecord { return event(1) })},
	{"largest events", "CONTINUE", records(15, func(uint64) *pb.ChatIngressRecord { return event(4*mib - 100) })},
	{"event", "event_too_large", records(1, func(uint64) *pb.ChatIngressRecord { return event(4 * mib) })},
	{"projections in a batch", "invalid_batch", records(17, checkpoints(2, 2))},
	{"largest projections", "CONTINUE", records(16, checkpoints(64*mib, 64*mib))},
	{"projection", "projection_too_large", records(1, checkpoints(64*mib+1, 64*mib+1))},
	{"zstd past its declared size", "projection_size_mismatch", records(16, checkpoints(60*mib, 100))},
	{"zstd past the limit and the cap", "projection_too_large", records(16, checkpoints(2048*mib, 100))},
	{"fragment", "fragment_chunk_too_large", fragments(1, 1, 64<<10+1, mib)},
	{"fragmented record", "fragment_record_too_large", fragments(1, 1, 1, 65*mib+1)},
	{"unfinished records", "fragment_limit_exceeded", fragments(65, 1, 1, mib)},
	{"unfinished bytes", "fragment_limit_exceeded", fragments(3, 1000, 64<<10, 65*mib)},
	{"window", "a tail", fillWindow},
	{"JSON frame", "close 1009", jsonFrame(`"`, "x", 25*mib, `"`)},
	{"JSON prompt", "4 MiB", jsonFrame(`{"sessionKey":"c","idempotencyKey":"k","message":"`, "x", 24*mib, `"}`)},
	{"JSON nesting", "invalid request frame", jsonFrame("", "[", 24*mib, "")},
	{"JSON list", "attachments", jsonFrame(`{"sessionKey":"c","idempotencyKey":"k","message":"hi","attachments":[`, "{},", 8*mib, `{}]}`)},
	{"history of tiny values", "too many parts", tinyHistory},
	{"API body", "KiB", post("/api/tokens", "application/json", `{"name":"`, 1024*mib)},
	{"upload", "413", post("/api/files/import", multipartType, formPart("workdir", "")+"/\r\n"+formPart("files", "a.txt"), 1024*mib)},
	{"upload's fields", "413", post("/api/files/import", multipartType, formPart("workdir", ""), 1024*mib)},
	{"folder upload", "413", post("/api/files/import-directory", multipartType, formPart("files", "a.txt"), 1024*mib)},
}

var browserHello = &pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token}}}

func terminalHello(role pb.ClientRole) proto.Message {
	return &pb.TerminalClientFrame{Payload: &pb.TerminalClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Token: token, AgentId: agentID, Role: role}}}
}

// endAfter sends a message, and returns how the link ends.
func (l link) endAfter(kind int, message []byte) string {
	_ = l.WriteMessage(kind, message) // the gateway need not take all of it
	_ = l.SetReadDeadline(time.Now().Add(patience))
	for {
		_, answer, err := l.ReadMessage()
		if err != nil {
			return err.Error()
		}
		if kind == websocket.TextMessage && bytes.Contains(answer, []byte(`"ok":false`)) {
			return string(answer)
		}
	}
}

func onLink(path string, hello proto.Message, size int) attempt {
	return func(a agent, address string) string {
		l := dial(a.t, "ws://"+address+path)
		if hello != nil {
			l.write(hello)
		}
		return l.endAfter(websocket.BinaryMessage, make([]byte, size))
	}
}

// emptyElements fills the largest message with a list whose elements take two bytes each.
func emptyElements(arm, list string) attempt {
	return func(a agent, _ string) string {
		field := new(pb.AgentEnvelope).ProtoReflect().Descriptor().Fields().ByTextName(arm)
		wrap := func(number protowire.Number, value []byte) []byte {
			return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
		}
		elements := bytes.Repeat(wrap(field.Message().Fields().ByTextName(list).Number(), nil), 31*mib)
		return a.endAfter(websocket.BinaryMessage, wrap(2, wrap(field.Number(), elements)))
	}
}

func manySettings(a agent, _ string) string {
	settings := []byte("{")
	for i := 0; len(settings) < 63*mib; i++ {
		settings = fmt.Appendf(settings, `"%x":0,`, i)
	}
	a.send(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_SettingsSync{SettingsSync: &pb.SettingsSyncEvent{SettingsJson: string(settings) + `"stt":0}`}}})
	return a.endAfter(websocket.BinaryMessage, nil)
}

func (a agent) verdict() string {
	ack := a.serveUntil(isAck).GetChatIngressAck()
	return fmt.Sprint(ack.GetAction(), " ", ack.GetErrorCode())
}

func records(n uint64, record func(seq uint64) *pb.ChatIngressRecord) attempt {
	return func(a agent, _ string) string {
		batch := &pb.ChatIngressBatch{RunId: "run", ConversationId: "c", FirstSeq: 1}
		for i := range n {
			batch.Records = append(batch.Records, record(i+1))
		}
		a.send(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressBatch{ChatIngressBatch: batch}})
		return a.verdict()
	}
}

func event(size int) *pb.ChatIngressRecord {
	return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Delta{Delta: &pb.ChatIngressDelta{EventJson: `{"type":"token","text":"` + strings.Repeat("x", size) + `"}`}}}
}

// repeated reads as one byte for ever.
type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

// checkpoints are packed as a stream, so that zstd's own header does not tell their size.
func checkpoints(size int64, declared uint64) func(uint64) *pb.ChatIngressRecord {
	var packed bytes.Buffer
	sum := sha256.New()
	return func(seq uint64) *pb.ChatIngressRecord {
		if packed.Len() == 0 {
			packer, _ := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest))
			_, _ = io.Copy(io.MultiWriter(packer, sum), io.MultiReader(strings.NewReader("[]"), io.LimitReader(repeated(' '), size-2)))
			_ = packer.Close()
		}
		return &pb.ChatIngressRecord{Payload: &pb.ChatIngressRecord_Checkpoint{Checkpoint: &pb.ChatIngressCheckpoint{
			CoversThroughSeq: seq - 1, Revision: seq, CompressedProjection: packed.Bytes(), UncompressedBytes: declared, Sha256: fmt.Sprintf("%x", sum.Sum(nil)),
		}}}
	}
}

// fragments begins records and finishes none.
func fragments(sets uint64, pieces uint32, pieceBytes int, recordBytes uint64) attempt {
	return func(a agent, _ string) string {
		for set := range sets {
			for i := range pieces {
				a.send(&pb.AgentEnvelope{Payload: &pb.AgentEnvelope_ChatIngressFragment{ChatIngressFragment: &pb.ChatIngressFragment{
					RunId: "run", ConversationId: "c", SourceSeq: set + 1, FragmentIndex: i, FragmentCount: pieces + 1,
					EncodedRecordChunk: make([]byte, pieceBytes), EncodedRecordBytes: recordBytes, Sha256: strings.Repeat("0", 64),
				}}})
			}
		}
		return a.verdict()
	}
}

// fillWindow streams more than an agent may hold, past a viewer that reads nothing.
func fillWindow(a agent, address string) string {
	new(viewer).connect(a.t, address)
	a.padding = mib
	for i := range 45 {
		a.conversation = strings.Repeat("c", i+1)
		a.count(a.conversation, 9)
	}
	late, frame := dial(a.t, "ws://"+address+"/ws/v2"), new(pb.WebServerFrame)
	late.write(browserHello)
	late.writeText(new(pb.WebClientFrame), `request_id:"r" agent_id:%q chat_subscribe{conversation_id:%q}`, agentID, a.conversation)
	late.readUntil(frame, func() bool { return frame.GetChatSubscribed() != nil })
	if n := len(frame.GetChatSubscribed().EventsJson); n != 7 {
		return fmt.Sprint(n, " events")
	}
	return "a tail"
}

func jsonFrame(before, filler string, times int, after string) attempt {
	return func(a agent, address string) string {
		l := dial(a.t, "ws://"+address+"/ws/openclaw")
		_ = l.WriteMessage(websocket.TextMessage, []byte(`{"type":"req","id":"1","method":"connect","params":{"minProtocol":3,"maxProtocol":4,`+
			`"client":{"id":"cli","version":"1","platform":"test","mode":"cli"},"role":"operator","scopes":["operator.write"],"auth":{"token":"`+token+`"}}}`))
		return l.endAfter(websocket.TextMessage, []byte(`{"type":"req","id":"2","method":"chat.send","params":`+before+strings.Repeat(filler, times)+after+"}"))
	}
}

func tinyHistory(a agent, address string) string {
	s := connectScript(a.t, address)
	s.send("chat.history")
	request := a.serveUntil(func(e *pb.GatewayEnvelope) bool { return e.GetHistoryGet() != nil })
	history := &pb.HistoryGetResponse{MessagesJson: "[" + strings.Repeat("0,", 31*mib) + "0]"}
	a.send(&pb.AgentEnvelope{RequestId: request.GetRequestId(), Payload: &pb.AgentEnvelope_HistoryGetResp{HistoryGetResp: history}})
	ctx, cancel := context.WithTimeout(a.t.Context(), patience)
	defer cancel()
	for {
		if frame, err := s.Next(ctx); err != nil || frame.Error != nil {
			return fmt.Sprint(frame.Error, err)
		}
	}
}

const multipartType = "multipart/form-data; boundary=b"

func formPart(name, file string) string {
	if file != "" {
		file = `; filename="` + file + `"`
	}
	return "--b\r\nContent-Disposition: form-data; name=\"" + name + `"` + file + "\r\n\r\n"
}

// post does not say how long its body is.
func post(path, kind, head string, size int64) attempt {
	return func(a agent, address string) string {
		body := io.MultiReader(strings.NewReader(head), io.LimitReader(repeated('x'), size))
		return answerOf(fetch(a.t, "POST", address+path+"?agent_id="+agentID, body, "Content-Type", kind))
	}
}
