// Package jsonlink serves the JSON link, which speaks protocol 4 of OpenClaw's gateway: one JSON object in each text frame.
package jsonlink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/throttle"
	"github.com/patchbay/patchbay/adapters/ws"
	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

const (
	maxMessageBytes   = 25 << 20
	maxRequestIDBytes = 512
	// maxInFlight bounds the requests that wait for an agent, and maxAwaited the runs whose end is waited for.
	maxInFlight = 32
	maxAwaited  = 1024
)

var errTooManyInFlight = errors.New("too many concurrent requests")

// Config is what the link announces.
type Config struct {
	Version        string
	TickPeriod     time.Duration
	MaxUnsentBytes int
}

// UseCases is what the link calls.
type UseCases struct {
	Directory interface {
		AdmitViewer(ctx context.Context, secret string, end func()) (grant credentials.Grant, release func(), err error)
	}
	Sessions interface {
		Join(c *routing.Client, welcome func())
		Leave(c *routing.Client)
		Roster(ctx context.Context, grant credentials.Grant) (sessions.Roster, error)
		Send(ctx context.Context, c *routing.Client, prompt sessions.Prompt, accepted func(routing.Receipt), ended func(routing.Result)) error
		Abort(ctx context.Context, c *routing.Client, address sessions.Address, runID string) ([]string, error)
		History(ctx context.Context, c *routing.Client, address sessions.Address, limit int, answer func(routing.Transcript)) error
		List(ctx context.Context, c *routing.Client, query sessions.Query, offset, limit int) (rows []sessions.Row, total int, err error)
		Patch(ctx context.Context, c *routing.Client, address sessions.Address, patch sessions.Patch) (sessions.Row, error)
		Watch(c *routing.Client, on bool)
		Follow(ctx context.Context, c *routing.Client, address sessions.Address, from *routing.Cursor, answer func(routing.Subscription)) error
		Unfollow(ctx context.Context, c *routing.Client, address sessions.Address) (sessions.Key, error)
	}
}

type server struct {
	Config
	UseCases
	usage    *ports.Usage
	lifetime context.Context
	started  time.Time
}

// peer is one client's link.
type peer struct {
	*server
	line   line
	client *routing.Client
	ctx    context.Context // ends with the link
	// lasting lets a prompt or an abort that has arrived outlast its link, though not its token or the gateway.
	lasting context.Context
	revoke  context.CancelFunc

	inFlight, awaited slots
	running           sync.WaitGroup

	frames throttle.Frames // owned by the reader

	mu   sync.Mutex
	last map[string]chan struct{} // by session; closed when its newest request is through
}

// slots counts what is in use of a limit.
type slots chan struct{}

func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) free() { <-s }

// Handler serves the link.
func Handler(listener *ws.Listener, config Config, uses UseCases) http.Handler {
	s := &server{config, uses, listener.Usage, listener.Lifetime, time.Now()}
	return listener.Handler(socket.Endpoint{Name: "json", Text: true, MaxConnections: listener.Config.MaxBrowsers, ReadBufferBytes: 512, Serve: s.serve})
}

func (s *server) serve(c *socket.Conn) {
	lasting, revoke := context.WithCancel(s.lifetime)
	defer revoke()
	ctx, cancel := context.WithCancel(lasting)
	defer cancel()
	p := &peer{
		server: s, line: line{c, s.MaxUnsentBytes}, ctx: ctx, lasting: lasting, revoke: revoke, frames: throttle.NewFrames(),
		inFlight: make(slots, maxInFlight), awaited: make(slots, maxAwaited), last: map[string]chan struct{}{},
	}
	leave, ok := p.shakeHands()
	if !ok {
		return
	}
	s.usage.JSONConnects.Add(1)
	s.usage.JSONActive.Add(1)
	defer s.usage.JSONActive.Add(-1)
	c.Read(p.receive)
	cancel()
	p.running.Wait()
	leave()
}

type request struct {
	Type, ID, Method string
	Params           json.RawMessage
}

func parseRequest(message []byte) (r request, err error) {
	switch err := json.Unmarshal(bytes.TrimPrefix(message, []byte("\ufeff")), &r); {
	case len(r.ID) > maxRequestIDBytes:
		return request{}, sessions.Invalidf("invalid request frame: an id must not exceed %d bytes", maxRequestIDBytes)
	case err != nil || r.Type != "req" || r.Method == "" || r.ID == "":
		return r, sessions.Invalid(`invalid request frame: it must be {"type":"req","id":"…","method":"…"}`)
	}
	return r, nil
}

func (p *peer) receive(message []byte) error {
	r, err := parseRequest(message)
	if !p.frames.Allow() {
		err = throttle.ErrRate
	}
	if err == nil {
		err = p.dispatch(call{p, r})
	}
	if p.line.fail(r.ID, err); p.frames.Flooding() {
		p.line.Close(ports.CloseFlooding)
	}
	return nil
}

// beside runs work beside the reader, after the earlier work that named the same session.
func (c call) beside(session string, work func() error) error {
	if !c.inFlight.take() {
		return errTooManyInFlight
	}
	session = strings.ToLower(strings.TrimSpace(session))
	through := make(chan struct{})
	c.mu.Lock()
	earlier := c.last[session]
	if session != "" {
		c.last[session] = through
	}
	c.mu.Unlock()
	c.running.Go(func() {
		if earlier != nil {
			<-earlier
		}
		err := c.lasting.Err()
		if err == nil {
			err = work()
		}
		c.mu.Lock()
		if close(through); c.last[session] == through {
			delete(c.last, session)
		}
		c.mu.Unlock()
		c.inFlight.free()
		c.line.fail(c.ID, err)
	})
	return nil
}
