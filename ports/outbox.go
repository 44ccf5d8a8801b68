package ports

import (
	"errors"
	"sync"
	"time"

	"github.com/patchbay/patchbay/domain/agents"
)

// Outbox is the sending side of one link. It is safe for concurrent use, never
// waits for its peer, and never calls back before a method has returned.
//
// Receipts and resets go ahead of queued data; otherwise messages keep their
// order. A ChatReset withdraws its conversation's queued ChatEvents.
type Outbox interface {
	// Send queues m. After ErrFull, m is not sent and what follows is up to
	// the caller; a message that must not be lost closes the link instead.
	Send(m *Message) error
	// Close ends the link after what is queued, and says why. The first reason stands.
	Close(reason CloseReason)
}

// What Send can return.
var (
	ErrFull   = errors.New("the link is not keeping up")
	ErrClosed = errors.New("the link is closed")
)

// Message is something to send. One Message may go to many outboxes, so it is
// not modified once it is sent.
type Message struct {
	// Agent is whom the message is about.
	Agent agents.ID
	// RequestID is empty in a push.
	RequestID string
	// Body is one of the types in messages.go, or a domain value that they name.
	Body any
	// Expires, if set, is when a message that is still queued is skipped.
	Expires time.Time
	// Written, if set, is called once the message has left for the peer.
	Written func()

	mu        sync.Mutex
	encodings []encoding
}

type encoding struct {
	format string
	bytes  []byte
}

// Encoded returns m in a wire format. Only the first caller for a format encodes; the rest share its bytes.
func (m *Message) Encoded(format string, encode func(*Message) []byte) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.encodings {
		if e.format == format {
			return e.bytes
		}
	}
	bytes := encode(m)
	m.encodings = append(m.encodings, encoding{format, bytes})
	return bytes
}

// CloseReason is a WebSocket close code and its text.
type CloseReason struct {
	Code int
	Text string
}

// Why the gateway ends a link. A peer should dial again after all but CloseUnauthorized and CloseRevoked.
var (
	CloseUnauthorized = CloseReason{4401, "unauthorized"}
	CloseRevoked      = CloseReason{4403, "credential rotated, deleted or expired"}
	CloseSilent       = CloseReason{4408, "no sign of life"}
	CloseReplaced     = CloseReason{4409, "another link has this agent id"}
	CloseBadFrame     = CloseReason{1007, "undecodable frame"}
	CloseFlooding     = CloseReason{1008, "too many requests"}
	CloseShutdown     = CloseReason{1012, "gateway restarting"}
	CloseSlow         = CloseReason{1013, "too far behind"}
	CloseSlowConsumer = CloseReason{1008, "slow consumer"} // on the JSON link
	CloseResend       = CloseReason{1013, "journal recovered; resume your runs"}
	CloseReattach     = CloseReason{1013, "terminal stream interrupted; attach again"}
)
