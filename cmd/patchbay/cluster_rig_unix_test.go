//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/fx"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/memory"
	"github.com/patchbay/patchbay/app"
	"github.com/patchbay/patchbay/domain/settings"
	"github.com/patchbay/patchbay/domain/transcript"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// balancer gives each connection to the next node, and knows nothing of agents.
type balancer struct {
	net.Listener

	mu      sync.Mutex
	nodes   []string
	turn    int
	clients map[string][]net.Conn
}

func startBalancer(t *testing.T) *balancer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	b := &balancer{Listener: listener, clients: map[string][]net.Conn{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go b.carry(t.Context(), client)
		}
	}()
	return b
}

func (b *balancer) carry(ctx context.Context, client net.Conn) {
	defer client.Close()
	b.mu.Lock()
	b.turn++
	address := b.nodes[b.turn%len(b.nodes)]
	b.clients[address] = append(b.clients[address], client)
	b.mu.Unlock()
	node, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = node.Close() })
	go func() {
		// A node that was dropped is not told, so it goes on believing that it has its agents.
		if _, err := io.Copy(node, client); !errors.Is(err, net.ErrClosed) {
			_ = node.Close()
		}
	}()
	_, _ = io.Copy(client, node)
}

func (b *balancer) add(address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.nodes = append(b.nodes, address)
}

// drop is a failed health check: the node's clients are cut off, and it gets no more.
func (b *balancer) drop(address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.nodes = slices.DeleteFunc(b.nodes, func(node string) bool { return node == address })
	for _, client := range b.clients[address] {
		_ = client.Close()
	}
	delete(b.clients, address)
}

// model is the engine of every agent. It keeps what it said to each prompt, each time that it was asked.
type model struct {
	mu   sync.Mutex
	said map[string][]string
}

func (m *model) answer(ctx context.Context, question ports.Question, audience ports.Audience) error {
	m.mu.Lock()
	attempt := len(m.said[question.Text])
	m.said[question.Text] = append(m.said[question.Text], "")
	m.mu.Unlock()
	// Lengths differ, so that every fault finds runs at their start, middle and end.
	for i := range 10 + int(question.Text[len(question.Text)-1]+question.ConversationID[0])%20 {
		word := fmt.Sprintf("%s#%d ", question.Text, i)
		audience.Hear(transcript.Event{Text: word})
		m.mu.Lock()
		m.said[question.Text][attempt] += word
		m.mu.Unlock()
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// startAgent runs the real agent, in this process so that the test has its engine.
func (m *model) startAgent(t *testing.T, id, gateway string) {
	cfg := app.AgentConfig{GatewayURL: "http://" + gateway, Token: token, ID: id, DataDir: t.TempDir(), Roots: []string{t.TempDir()}}
	stopped := make(chan error)
	go func() {
		stopped <- app.RunAgent(t.Context(), cfg, slog.New(slog.DiscardHandler), fx.Decorate(func() map[settings.Engine]ports.ChatEngine {
			engine := memory.ScriptedEngine(m.answer)
			return map[settings.Engine]ports.ChatEngine{settings.ACP: engine, settings.OpenAI: engine}
		}))
	}()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
}

// talker is a viewer that sends one prompt after another, and sends its open one again on every new link.
// It tolerates no repeated or skipped seq, and no reset.
type talker struct {
	name, agent, address string
	stop                 *atomic.Bool
	tokens               atomic.Int64

	conversation string
	cursor       pb.ChatSubscribeRequest
	prompts      []string
	runs         map[string]string // by prompt
	texts, ends  map[string]string // by run
}

var errDone = errors.New("done")

type broken struct{ error }

func (k *talker) talk(ctx context.Context) error {
	k.prompts, k.runs, k.texts, k.ends = []string{k.name + "/0"}, map[string]string{}, map[string]string{}, map[string]string{}
	for ctx.Err() == nil {
		switch err := k.session(ctx); {
		case errors.Is(err, errDone):
			return nil
		case errors.As(err, new(broken)):
			return err
		}
		time.Sleep(250 * time.Millisecond)
	}
	return fmt.Errorf("stuck at seq %d with prompts %v, runs %v and ends %v", k.cursor.AfterSeq, k.prompts, k.runs, k.ends)
}

func (k *talker) session(ctx context.Context) error {
	conn, response, err := websocket.DefaultDialer.DialContext(ctx, "ws://"+k.address+"/ws/v2", http.Header{"Sec-WebSocket-Protocol": {"liveagent.v2.pb"}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	send := func(frame *pb.WebClientFrame) {
		frame.AgentId = k.agent
		encoded, _ := proto.Marshal(frame)
		_ = conn.WriteMessage(websocket.BinaryMessage, encoded) // the next read fails too
	}
	send(&pb.WebClientFrame{Payload: &pb.WebClientFrame_Hello{Hello: &pb.ClientHello{ProtocolVersion: 2, Role: pb.ClientRole_CLIENT_ROLE_BROWSER, Token: token}}})
	for subscribed, sent := false, ""; ; {
		if !subscribed && k.conversation != "" {
			subscribed, k.cursor.ConversationId = true, k.conversation
			send(&pb.WebClientFrame{RequestId: "subscribe", Payload: &pb.WebClientFrame_ChatSubscribe{ChatSubscribe: &k.cursor}})
		}
		prompt := k.prompts[len(k.prompts)-1]
		if k.ends[k.runs[prompt]] != "" {
			if k.stop.Load() {
				return errDone
			}
			prompt = fmt.Sprint(k.name, "/", len(k.prompts))
			k.prompts = append(k.prompts, prompt)
		}
		if sent != prompt {
			sent = prompt
			request := &pb.ChatRequest{ConversationId: k.conversation, ClientRequestId: prompt, Message: prompt}
			send(&pb.WebClientFrame{RequestId: prompt, Payload: &pb.WebClientFrame_ChatCommand{ChatCommand: &pb.ChatCommandRequest{Type: "chat.submit", Request: request}}})
		}
		_, encoded, err := conn.ReadMessage()
		frame := new(pb.WebServerFrame)
		if err := errors.Join(err, proto.Unmarshal(encoded, frame)); err != nil {
			return err
		}
		if err := k.take(frame); err != nil {
			return err
		}
	}
}

func (k *talker) take(frame *pb.WebServerFrame) error {
	switch p := frame.Payload.(type) {
	case *pb.WebServerFrame_LocalError:
		if text := p.LocalError.Message; !strings.HasPrefix(text, "agent offline") && !strings.HasPrefix(text, "journal unavailable") && text != "request timed out" {
			return broken{fmt.Errorf("a refusal that clients do not retry: %s", text)}
		}
		return errors.New(p.LocalError.Message)
	case *pb.WebServerFrame_ChatAccepted:
		if known := k.runs[frame.RequestId]; known != "" && known != p.ChatAccepted.RunId {
			return broken{fmt.Errorf("%s has two runs", frame.RequestId)}
		}
		k.runs[frame.RequestId], k.conversation = p.ChatAccepted.RunId, max(k.conversation, p.ChatAccepted.ConversationId)
	case *pb.WebServerFrame_ChatCommandUpdate:
		k.conversation = max(k.conversation, p.ChatCommandUpdate.ConversationId)
	case *pb.WebServerFrame_ChatSubscriptionReset:
		return broken{errors.New("its subscription was reset")}
	case *pb.WebServerFrame_ChatSubscribed:
		if k.cursor.StreamEpoch != "" && (p.ChatSubscribed.Reset_ || p.ChatSubscribed.StreamEpoch != k.cursor.StreamEpoch) {
			return broken{errors.New("its cursor was refused")}
		}
		k.cursor.StreamEpoch = p.ChatSubscribed.StreamEpoch
		for _, payload := range p.ChatSubscribed.EventsJson {
			if err := k.see(payload); err != nil {
				return err
			}
		}
	case *pb.WebServerFrame_ChatEvent:
		return k.see(p.ChatEvent.PayloadJson)
	}
	return nil
}

func (k *talker) see(payload []byte) error {
	var event struct {
		Type, Text, Status string
		Run                string `json:"run_id"`
		Entries            string `json:"entries_json"`
		Seq                int64
	}
	if err := json.Unmarshal(payload, &event); err != nil || event.Seq != k.cursor.AfterSeq+1 {
		return broken{fmt.Errorf("after seq %d came %s", k.cursor.AfterSeq, payload)}
	}
	switch k.cursor.AfterSeq++; event.Type {
	case "token":
		k.texts[event.Run] += event.Text
		k.tokens.Add(1)
	case "run_content_snapshot": // after an outage, it stands for the tokens that were not sent again
		var entries []struct{ Kind, Text string }
		err, whole := json.Unmarshal([]byte(event.Entries), &entries), ""
		for _, entry := range entries {
			if entry.Kind == "assistant" {
				whole += entry.Text
			}
		}
		if err != nil || !strings.HasPrefix(whole, k.texts[event.Run]) {
			return broken{fmt.Errorf("after the tokens %q came %s", k.texts[event.Run], payload)}
		}
		k.texts[event.Run] = whole
	case "run_finished":
		if k.ends[event.Run] += event.Status; k.ends[event.Run] != "completed" {
			return broken{fmt.Errorf("a run ended with %s", payload)}
		}
	}
	return nil
}
