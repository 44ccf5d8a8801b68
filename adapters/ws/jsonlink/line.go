package jsonlink

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/routing"
	"github.com/patchbay/patchbay/domain/sessions"
	"github.com/patchbay/patchbay/ports"
)

const (
	codeInvalid     = "INVALID_REQUEST"
	codeUnavailable = "UNAVAILABLE"
	retryAfterMilli = 1000
)

var closingBrace = []byte("}")

// line is a client's routing.Line. Responses and events share one queue, so they keep their order.
type line struct {
	*socket.Conn
	maxUnsent int
}

// Send frames the payload without copying it. Event names and cursors need no escaping.
func (l line) Send(f routing.Frame) {
	start := append(append(append(make([]byte, 0, 128), `{"type":"event","event":"`...), f.Event...), '"')
	if f.Seq != 0 {
		start = strconv.AppendInt(append(start, `,"seq":`...), f.Seq, 10)
	}
	if f.Cursor != "" {
		start = append(append(append(start, `,"cursor":"`...), f.Cursor...), '"')
	}
	l.queue(append(start, `,"payload":`...), f.Payload, closingBrace)
}

func (l line) queue(start, body, end []byte) {
	head := wire.AppendTextHeader(make([]byte, 0, wire.MaxHeaderBytes+len(start)), len(start)+len(body)+len(end))
	_ = l.Queue(socket.Frame{Class: socket.Exempt, Head: append(head, start...), Body: body, Tail: end})
}

func (l line) Overflow() { l.Close(ports.CloseSlowConsumer) }

type object = map[string]any

type response struct {
	Type    string   `json:"type"`
	ID      string   `json:"id"`
	OK      bool     `json:"ok"`
	Payload any      `json:"payload,omitempty"`
	Error   *problem `json:"error,omitempty"`
}

type problem struct {
	Code            string `json:"code"`
	Message         string `json:"message"`
	Details         object `json:"details,omitempty"`
	Retryable       bool   `json:"retryable,omitempty"`
	RetryAfterMilli int    `json:"retryAfterMs,omitempty"`
}

func (l line) respond(id string, payload any, failure *problem) {
	if l.Unsent() > l.maxUnsent {
		l.Overflow()
		return
	}
	// Every part is the gateway's own, or JSON that it has decoded.
	encoded, _ := json.Marshal(response{"res", cmp.Or(id, "invalid"), failure == nil, payload, failure})
	l.queue(nil, encoded, nil)
}

// fail is the one place where errors go on the wire. It does nothing for nil.
func (l line) fail(id string, err error) {
	switch {
	case err == nil:
	case errors.As(err, new(sessions.Invalid)):
		l.respond(id, nil, &problem{Code: codeInvalid, Message: err.Error()})
	default:
		l.respond(id, nil, &problem{Code: codeUnavailable, Message: err.Error(), Retryable: true, RetryAfterMilli: retryAfterMilli})
	}
}
