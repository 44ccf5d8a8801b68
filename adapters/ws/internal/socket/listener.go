// Package socket is what the links have in common: the upgrade, the
// hello, heartbeats, and a bounded queue in front of one writer.
package socket

import (
	"container/list"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/adapters/internal/throttle"
	"github.com/patchbay/patchbay/ports"
)

// What a socket may do before its hello is accepted. It holds no connection slot until then.
const (
	helloDeadline = 10 * time.Second
	maxHelloBytes = 16 << 10
	maxStrangers  = 1024 // past this the oldest goes, so that a crowd cannot lock out a real client
)

// Config holds the limits of all links.
type Config struct {
	MaxBrowsers, MaxAgents, MaxTerminals int
	// MaxAgentMessageBytes bounds what an agent sends on its main link.
	MaxAgentMessageBytes int64

	AgentHeartbeat   time.Duration
	BrowserHeartbeat time.Duration
	BrowserGrace     time.Duration
	// WriteTimeout is how long a write may go without progress.
	WriteTimeout time.Duration
	// EventBacklogBytes is how far a viewer may fall behind before it must subscribe again.
	EventBacklogBytes int
}

// Listener upgrades requests and owns the resulting connections.
type Listener struct {
	Config Config
	Usage  *ports.Usage
	Log    *slog.Logger
	// Lifetime ends when Shutdown begins. It is for work that outlasts its link.
	Lifetime context.Context

	end      context.CancelFunc
	failures *throttle.Limiter
	refusals *throttle.Limiter // of origins, to keep the log short
	serving  sync.WaitGroup
	rounds   rounds

	mu        sync.Mutex
	conns     map[*Conn]struct{}
	strangers list.List // of *Conn, oldest first
	stopping  bool
}

// An address with a refused Origin may fill only so much of the log.
const loggedRefusalsPerSecond, loggedRefusalsBurst = 0.1, 10

// NewListener returns a listener without connections.
func NewListener(config Config, usage *ports.Usage, log *slog.Logger) *Listener {
	l := &Listener{Config: config, Usage: usage, Log: log, failures: throttle.SignIns(), refusals: throttle.New(loggedRefusalsPerSecond, loggedRefusalsBurst), conns: map[*Conn]struct{}{}}
	l.Lifetime, l.end = context.WithCancel(context.Background())
	return l
}

// Endpoint is one link's path.
type Endpoint struct {
	// Name is the link's word in logs and refusals.
	Name string
	// Text links carry text messages and have no subprotocol. The others carry binary ones.
	Text            bool
	MaxConnections  int
	ReadBufferBytes int
	// Serve runs one connection, which is closed when it returns.
	Serve func(*Conn)
}

type endpoint struct {
	Endpoint
	*Listener
	upgrader websocket.Upgrader
	admitted atomic.Int64
}

// Handler serves an endpoint.
func (l *Listener) Handler(e Endpoint) http.Handler {
	subprotocols := []string{"liveagent.v2.pb"}
	if e.Text {
		subprotocols = nil
	}
	return &endpoint{Endpoint: e, Listener: l, upgrader: websocket.Upgrader{
		Subprotocols:   subprotocols,
		ReadBufferSize: e.ReadBufferBytes,
		// With a pool gorilla keeps no write buffer, and data frames never ask it for one.
		WriteBufferPool:  new(sync.Pool),
		HandshakeTimeout: helloDeadline,
		CheckOrigin:      l.checkOrigin,
	}}
}

// carries reports whether the link reads a kind of message. A text link also reads JSON that is sent as binary.
func (e *endpoint) carries(kind int) bool { return e.Text || kind == websocket.BinaryMessage }

func (e *endpoint) tooMany() string { return "too many " + e.Name + " connections" }

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if e.admitted.Load() >= int64(e.MaxConnections) {
		http.Error(w, e.tooMany(), http.StatusServiceUnavailable)
		return
	}
	c := &Conn{endpoint: e, remoteAddr: r.RemoteAddr, opened: time.Now()}
	ws, err := e.upgrader.Upgrade(hijacker{w, c}, r, nil)
	if err != nil {
		return // gorilla has answered
	}
	c.ws = ws
	if !e.track(c) {
		c.sever()
		return
	}
	// Returning lets net/http free its buffers and this goroutine's large stack.
	go func() {
		defer e.serving.Done()
		e.Serve(c)
		e.untrack(c)
		c.finish()
	}()
}

func (l *Listener) track(c *Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopping {
		return false
	}
	if l.strangers.Len() >= maxStrangers {
		l.strangers.Remove(l.strangers.Front()).(*Conn).sever()
	}
	l.conns[c], c.stranger = struct{}{}, l.strangers.PushBack(c)
	l.serving.Add(1)
	return true
}

// admit gives c one of the endpoint's slots, if any is free.
func (e *endpoint) admit(c *Conn) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.admitted.Load() >= int64(e.MaxConnections) {
		return false
	}
	e.admitted.Add(1)
	e.strangers.Remove(c.stranger)
	c.stranger = nil
	return true
}

func (e *endpoint) untrack(c *Conn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if delete(e.conns, c); c.stranger == nil {
		e.admitted.Add(-1)
	} else {
		e.strangers.Remove(c.stranger)
	}
}

// QueuedBytes is how much waits to be written, by link.
func (l *Listener) QueuedBytes() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	queued := map[string]int{}
	for c := range l.conns {
		queued[c.endpoint.Name] += c.Unsent()
	}
	return queued
}

// Shutdown closes every connection and waits until they have ended.
func (l *Listener) Shutdown(ctx context.Context) error {
	l.mu.Lock()
	l.stopping = true
	for c := range l.conns {
		c.Close(ports.CloseShutdown)
	}
	l.mu.Unlock()
	l.end()

	ended := make(chan struct{})
	go func() {
		l.serving.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
