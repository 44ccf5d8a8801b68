package socket

import (
	"errors"
	"io"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/adapters/ws/internal/wire"
	"github.com/patchbay/patchbay/domain/credentials"
	"github.com/patchbay/patchbay/ports"
	"github.com/patchbay/patchbay/proto/pb"
)

// ReliableIngress is the capability of numbered, acknowledged chat records.
const ReliableIngress = "CHAT_INGRESS_V1"

// scopedTokens is the capability of telling a browser, in the hello, what its token allows.
const scopedTokens = "PATCHBAY_SCOPES_V1"

// The capabilities of the inbox, of prompts that wait for their agent, and of merged and compressed replays.
const (
	inbox          = "PATCHBAY_INBOX_V1"
	waitingPrompts = "PATCHBAY_WAIT_V1"
	packedReplay   = "PATCHBAY_PACKED_REPLAY_V1"
)

const (
	protocolVersion    = 2
	maxTextBeforeHello = 16
	tryAgainLater      = 1013
)

var (
	errNoHello = errors.New("hello frame is required")
	errVersion = errors.New("unsupported protocol version")
	errRole    = errors.New("unexpected client role")

	closeNoHello     = ports.CloseReason{Code: 1008, Text: "no hello in time"}
	closeThrottled   = ports.CloseReason{Code: tryAgainLater, Text: "too many failed sign-ins"}
	closeUnavailable = ports.CloseReason{Code: tryAgainLater, Text: "gateway storage unavailable"}
)

// Terms is what a link expects of a hello, and announces in its answer.
type Terms struct {
	// HelloField is the hello's number in the link's frames, the same both ways.
	HelloField protowire.Number
	// Role is the one that a client may name. Unspecified admits any.
	Role            pb.ClientRole
	MaxMessageBytes int64
}

type greeting struct {
	Terms
	requestID []byte // as a field
}

// ReadHello returns the client's hello. If there is none, the client has been refused.
func (c *Conn) ReadHello(terms Terms) (*pb.ClientHello, bool) {
	c.greeting.Terms = terms
	frame, ok := c.ReadFirst(helloDeadline, maxHelloBytes)
	if !ok {
		return nil, false
	}
	hello, err := c.decodeHello(frame)
	switch {
	case err != nil:
		c.Close(ports.CloseBadFrame)
	case hello == nil:
		c.Refuse(errNoHello)
	case hello.ProtocolVersion != protocolVersion:
		c.Refuse(errVersion)
	case terms.Role != 0 && hello.Role != 0 && hello.Role != terms.Role:
		c.Refuse(errRole)
	default:
		return hello, true
	}
	return nil, false
}

// ReadFirst returns the first message of a link that is not yet open.
func (c *Conn) ReadFirst(deadline time.Duration, maxBytes int64) ([]byte, bool) {
	c.mu.Lock()
	if c.limits.Control = maxHelloBytes; !c.closing.Load() {
		c.setTimer(deadline, func() { c.Close(closeNoHello) })
	}
	c.mu.Unlock()
	c.ws.SetReadLimit(maxBytes)
	for range maxTextBeforeHello {
		kind, r, err := c.ws.NextReader()
		if err != nil {
			return nil, false
		}
		if c.endpoint.carries(kind) {
			message, err := io.ReadAll(r)
			return message, err == nil
		}
	}
	c.Refuse(errNoHello)
	return nil, false
}

func (c *Conn) decodeHello(frame []byte) (*pb.ClientHello, error) {
	var encoded []byte
	err := wire.Scan(frame, func(f wire.Field) {
		switch f.Number {
		case c.greeting.HelloField:
			encoded = f.Value
		case wire.RequestID:
			c.greeting.requestID = f.Whole
		}
	})
	if err != nil || encoded == nil {
		return nil, err
	}
	hello := new(pb.ClientHello)
	return hello, proto.Unmarshal(encoded, hello)
}

func (c *Conn) answer(hello *pb.ServerHello) {
	hello.ServerTime = time.Now().Unix()
	hello.HeartbeatPeriodSeconds = uint32((c.endpoint.Config.BrowserHeartbeat + time.Second - 1) / time.Second)
	hello.MaxMessageBytes = uint64(c.greeting.MaxMessageBytes)
	hello.Capabilities = []string{ReliableIngress, scopedTokens, inbox, waitingPrompts, packedReplay, "PATCHBAY_AGENT_CAPABILITIES_V1"}
	frame := wire.Message(c.greeting.requestID, wire.Append(nil, c.greeting.HelloField, wire.Marshal(hello)))
	_ = c.QueueOrClose(Frame{Class: Control, Head: frame})
	c.greeting.requestID = nil
}

// Refuse turns a hello down for good: a browser stops dialling after it.
func (c *Conn) Refuse(cause error) {
	if c.CountRefusal(cause) {
		c.answer(&pb.ServerHello{Message: cause.Error()})
		c.Close(ports.CloseUnauthorized)
	}
}

// CountRefusal reports whether a client may be told why it is refused. One that has failed too often is closed instead.
func (c *Conn) CountRefusal(cause error) bool {
	c.endpoint.Usage.FailedSignIns.Add(1)
	if !c.endpoint.failures.Allow(c.remoteAddr) {
		c.Close(closeThrottled)
		return false
	}
	c.endpoint.Log.Info("hello refused", "link", c.endpoint.Name, "remote", c.remoteAddr, "reason", cause)
	return true
}

// Reject ends a link whose credential was wrong, or could not be checked.
func (c *Conn) Reject(cause error) {
	if errors.Is(cause, credentials.ErrUnauthorized) {
		c.Refuse(cause)
		return
	}
	c.endpoint.Log.Error("cannot check a credential", "error", cause)
	c.Close(closeUnavailable)
}

// Welcome is how an accepted link is run.
type Welcome struct {
	SessionID string
	Scopes    credentials.Scopes
	// MaxMessageBytes, if set, replaces that of the Terms.
	MaxMessageBytes int64
	Limits          Limits
	Heartbeat       Heartbeat
}

// Accept answers the hello, unless the endpoint has filled up. join runs after
// the answer is queued and before it is written: so the answer precedes all
// else, and a client that has read it finds itself registered.
func (c *Conn) Accept(w Welcome, join func()) bool {
	return c.Open(w, func() {
		c.answer(&pb.ServerHello{Ok: true, SessionId: w.SessionID, Scopes: w.Scopes.Names()})
		join()
	})
}

// Open gives the link a slot, unless the endpoint has filled up. What join queues is written once it has returned.
func (c *Conn) Open(w Welcome, join func()) bool {
	if c.closing.Load() {
		return false
	}
	if !c.endpoint.admit(c) {
		c.Close(ports.CloseReason{Code: tryAgainLater, Text: c.endpoint.tooMany()})
		return false
	}
	if w.MaxMessageBytes != 0 {
		c.greeting.MaxMessageBytes = w.MaxMessageBytes
	}
	c.ws.SetReadLimit(c.greeting.MaxMessageBytes)
	c.mu.Lock()
	c.limits, c.held = w.Limits, !c.closing.Load()
	c.mu.Unlock()

	c.keepAlive(w.Heartbeat, time.Now().Add(w.Heartbeat.Period))
	join()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = false
	c.wakeWriter()
	return true
}

// BrowserHeartbeat is the heartbeat of every link but an agent's main one.
func (c *Conn) BrowserHeartbeat(beat func()) Heartbeat {
	config := c.endpoint.Config
	return Heartbeat{Period: config.BrowserHeartbeat, Silence: 3*config.BrowserHeartbeat + config.BrowserGrace, Beat: beat}
}
