package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// system is a server that carries the tokens of conversations from agents to viewers.
type system interface {
	// agent connects one, and returns how it says a conversation's next token.
	agent(id string) (say func(c *conversation, eventJSON string))
	// viewer connects one. Unless c is nil it follows that, and passes each of its events to hear.
	viewer(c *conversation, hear func(event []byte))
	cpu() time.Duration
	residentKiB() float64
}

type conversation struct {
	agent, id string
	say       func(*conversation, string)
	said      int64
}

// socket is a client's WebSocket.
type socket struct {
	b       *testing.B
	conn    *websocket.Conn
	writing sync.Mutex
}

func dial(b *testing.B, url, subprotocol string) *socket {
	dialer := websocket.Dialer{WriteBufferPool: new(sync.Pool)}
	if subprotocol != "" {
		dialer.Subprotocols = []string{subprotocol}
	}
	conn, response, err := dialer.Dial(url, http.Header{})
	check(b, err)
	_ = response.Body.Close()
	b.Cleanup(func() { _ = conn.Close() })
	return &socket{b: b, conn: conn}
}

// write leaves a failure to show as tokens that never arrive.
func (s *socket) write(message []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.WriteMessage(websocket.BinaryMessage, message)
}

// readUntil reads here until done says so, and from then on in the background.
func (s *socket) readUntil(take func(message []byte) (done bool)) {
	for done := false; !done; {
		_, message, err := s.conn.ReadMessage()
		check(s.b, err)
		done = take(message)
	}
	go func() {
		for {
			_, message, err := s.conn.ReadMessage()
			if err != nil {
				return
			}
			take(message)
		}
	}()
}

var origin = time.Now()

// stage is conversations with their agents and viewers. A token is its number and the time at which it was said.
type stage struct {
	b             *testing.B
	conversations []*conversation
	viewers       []*viewer
}

type viewer struct {
	conversation *conversation
	heard        atomic.Int64
	latencies    []time.Duration // read only once heard has caught up
	fault        atomic.Bool
}

type shape struct{ agents, conversations, viewersEach int }

func newStage(b *testing.B, agents, viewers system, size shape) *stage {
	s := &stage{b: b}
	for a := range size.agents {
		id := fmt.Sprint("agent-", a)
		say := agents.agent(id)
		for c := range size.conversations / size.agents {
			s.conversations = append(s.conversations, &conversation{agent: id, id: fmt.Sprintf("%028d-%03d-%03d", c, a, size.viewersEach%1000), say: say})
		}
	}
	for _, c := range s.conversations {
		for range size.viewersEach {
			v := &viewer{conversation: c}
			viewers.viewer(c, v.hear)
			s.viewers = append(s.viewers, v)
		}
	}
	return s
}

// hear demands each token once and in order.
func (v *viewer) hear(event []byte) {
	for rest := event; ; {
		var text []byte
		if _, text, _ = bytes.Cut(rest, []byte("<")); len(text) == 0 {
			return
		}
		text, rest, _ = bytes.Cut(text, []byte(">"))
		number, at, _ := bytes.Cut(text, []byte(" "))
		n, _ := strconv.ParseInt(string(number), 10, 64)
		said, _ := strconv.ParseInt(string(at), 10, 64)
		if v.latencies = append(v.latencies, time.Since(origin)-time.Duration(said)); n != v.heard.Load()+1 {
			v.fault.Store(true)
		}
		v.heard.Store(n)
	}
}

// stream says rate tokens a second in each conversation, and returns the latency of each delivery, in order of size.
func (s *stage) stream(rate float64, span time.Duration) (latencies []time.Duration) {
	interval := time.Duration(float64(time.Second) / rate / float64(len(s.conversations)))
	began := time.Now()
	for i := range int(span / interval) {
		time.Sleep(time.Until(began.Add(time.Duration(i) * interval)))
		// The stride spreads neighbouring tokens over the agents.
		c := s.conversations[i*7919%len(s.conversations)]
		c.said++
		c.say(c, fmt.Sprintf(`{"type":"token","round":1,"text":"<%d %d>"}`, c.said, time.Since(origin)))
	}
	for _, v := range s.viewers {
		await(s.b, "every token to arrive", func() bool { return v.heard.Load() == v.conversation.said })
		if latencies, v.latencies = append(latencies, v.latencies...), nil; v.fault.Load() {
			s.b.Fatal("a token was lost or repeated")
		}
	}
	slices.Sort(latencies)
	return latencies
}

// measure reports what a stream costs the servers for each delivery, once every run has begun.
func (s *stage) measure(rate float64, span time.Duration, servers ...system) {
	cpu := func() (total time.Duration) {
		for _, server := range servers {
			total += server.cpu()
		}
		return total
	}
	s.stream(rate, max(300*time.Millisecond, time.Duration(float64(time.Second)/rate)))
	before := cpu()
	latencies := s.stream(rate, span)
	s.b.ReportMetric(float64(cpu()-before)/1e3/float64(len(latencies)), "cpu-µs/delivery")
	s.b.ReportMetric(float64(latencies[len(latencies)/2])/1e6, "p50-ms")
	s.b.ReportMetric(float64(latencies[len(latencies)*99/100])/1e6, "p99-ms")
	s.b.ReportMetric(0, "ns/op")
}
