// Package jsonclient is the client's end of the JSON link. A Conn is for one goroutine.
package jsonclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/adapters/internal/patient"
)

const (
	protocolVersion  = 4
	handshakeTimeout = 15 * time.Second
	writeTimeout     = 2 * time.Minute
	maxFrameBytes    = 64 << 20
)

// Config says where to dial, and as whom.
type Config struct {
	// URL is the gateway's http or https address, without a trailing slash.
	URL, Token, Version string
	Scopes, Caps        []string
}

// Frame is a response, if it has an ID, or else an event.
type Frame struct {
	ID, Event, Cursor string
	Payload           json.RawMessage
	Error             *Refusal
}

// Refusal is the error in a response.
type Refusal struct {
	Message   string
	Retryable bool
}

func (r *Refusal) Error() string { return r.Message }

// Conn is an open link.
type Conn struct {
	socket   *websocket.Conn
	frames   chan Frame // closed after failure is set
	failure  error
	closed   chan struct{}
	requests int
}

// Dial opens a link and shakes hands. A gateway's refusal is a *Refusal.
func (config Config) Dial(ctx context.Context) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment}
	socket, response, err := dialer.DialContext(ctx, strings.Replace(config.URL, "http", "ws", 1)+"/ws/openclaw", nil)
	if response != nil {
		_ = response.Body.Close()
	}
	switch {
	case err != nil && response != nil:
		return nil, fmt.Errorf("%s answered %s, and not as a gateway would; check --gateway", config.URL, response.Status)
	case err != nil:
		return nil, fmt.Errorf("cannot reach the gateway; check --gateway: %w", err)
	}
	socket.SetReadLimit(maxFrameBytes)
	c := &Conn{socket: socket, frames: make(chan Frame), closed: make(chan struct{})}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	silence, err := c.shakeHands(config)
	if !stop() || err != nil {
		_ = socket.Close()
		return nil, errors.Join(err, ctx.Err())
	}
	go c.read(silence)
	return c, nil
}

// shakeHands returns how long the link may be silent: two ticks.
func (c *Conn) shakeHands(config Config) (silence time.Duration, err error) {
	id, err := c.Request("connect", map[string]any{
		"minProtocol": protocolVersion, "maxProtocol": protocolVersion, "scopes": config.Scopes, "caps": config.Caps,
		"client": map[string]string{"id": "patchbay", "version": config.Version, "mode": "cli"},
		"auth":   map[string]string{"token": config.Token},
	})
	var frame Frame
	for err == nil && frame.ID != id {
		err = c.socket.ReadJSON(&frame)
	}
	if err != nil {
		return 0, fmt.Errorf("the gateway ended the handshake: %w", err)
	}
	if frame.Error != nil {
		return 0, frame.Error
	}
	var hello struct {
		Policy struct{ TickIntervalMs int64 }
	}
	err = json.Unmarshal(frame.Payload, &hello)
	return max(2*time.Duration(hello.Policy.TickIntervalMs)*time.Millisecond, handshakeTimeout), err
}

func (c *Conn) read(silence time.Duration) {
	defer close(c.frames)
	reader := patient.NewReader(c.socket, silence)
	for {
		var frame Frame
		_, data, err := reader.ReadMessage()
		if err == nil {
			err = json.Unmarshal(data, &frame)
		}
		if c.failure = err; err != nil {
			return
		}
		select {
		case c.frames <- frame:
		case <-c.closed:
			return
		}
	}
}

// Request sends a request, and returns the id that its responses will have.
func (c *Conn) Request(method string, params any) (id string, err error) {
	c.requests++
	id = strconv.Itoa(c.requests)
	_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
	return id, c.socket.WriteJSON(map[string]any{"type": "req", "id": id, "method": method, "params": params})
}

// Next waits for a frame.
func (c *Conn) Next(ctx context.Context) (Frame, error) {
	select {
	case frame, ok := <-c.frames:
		if !ok {
			return frame, fmt.Errorf("the link to the gateway ended: %w", c.failure)
		}
		return frame, nil
	case <-ctx.Done():
		return Frame{}, ctx.Err()
	}
}

// Close ends the link.
func (c *Conn) Close() {
	close(c.closed)
	_ = c.socket.Close()
	for range c.frames { //nolint:revive // it waits for the reader
	}
}
