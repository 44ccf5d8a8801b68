package uplink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/proto"

	"github.com/patchbay/patchbay/proto/pb"
)

const (
	subprotocol       = "liveagent.v2.pb"
	ingressCapability = "CHAT_INGRESS_V1"
	handshakeTimeout  = 10 * time.Second
	maxInboundBytes   = 64 << 20 // the largest upload that a gateway passes on
	defaultHeartbeat  = 30       // seconds

	// A write must move one piece in this time, so a slow line is not a dead one.
	writeTimeout    = 30 * time.Second
	writePieceBytes = 32 << 10
)

func (l *Link) dial(ctx context.Context) (*connection, error) {
	socket, hello, err := l.open(ctx, l.config.URL)
	if err != nil {
		return nil, err
	}
	heartbeat := time.Duration(cmp.Or(hello.GetHeartbeatPeriodSeconds(), defaultHeartbeat)) * time.Second
	return newConnection(l, socket, heartbeat, int(min(cmp.Or(hello.GetMaxMessageBytes(), maxOutboundBytes), maxOutboundBytes))), nil
}

// open dials either link: their hellos are the same bytes.
func (l *Link) open(ctx context.Context, url string) (*websocket.Conn, *pb.ServerHello, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	keep := func() bool { return true }
	dialer := websocket.Dialer{
		Proxy: http.ProxyFromEnvironment, Subprotocols: []string{subprotocol}, WriteBufferSize: writePieceBytes,
		NetDialContext: func(dialing context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialing, network, address)
			if err != nil {
				return nil, err
			}
			// Closing is the only way to interrupt a handshake.
			keep = context.AfterFunc(ctx, func() { _ = conn.Close() })
			return patientConn{conn}, nil
		},
	}
	socket, response, err := dialer.DialContext(ctx, url, nil)
	if response != nil {
		_ = response.Body.Close()
		if err != nil {
			err = fmt.Errorf("the server answered %s and not as a gateway: %w", response.Status, err)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	socket.SetReadLimit(maxInboundBytes)
	hello, err := l.greet(socket)
	if !keep() {
		err = errors.New("the gateway did not answer the hello in time")
	}
	if err != nil {
		_ = socket.Close()
		return nil, nil, err
	}
	return socket, hello, nil
}

func (l *Link) greet(socket *websocket.Conn) (*pb.ServerHello, error) {
	greeting, err := proto.Marshal(&pb.AgentClientFrame{Payload: &pb.AgentClientFrame_Hello{Hello: &pb.ClientHello{
		ProtocolVersion: 2, Role: pb.ClientRole_CLIENT_ROLE_AGENT, Token: l.config.Token,
		AgentId: l.config.AgentID, AgentVersion: l.config.Version,
		ClientName: "patchbay", ClientVersion: l.config.Version, Capabilities: l.capabilities(),
	}}})
	if err != nil {
		return nil, err
	}
	if err := socket.WriteMessage(websocket.BinaryMessage, greeting); err != nil {
		return nil, err
	}
	frame, err := readFrame(socket)
	switch hello := frame.GetHello(); {
	case err != nil:
		return nil, err
	case hello == nil:
		return nil, errors.New("the gateway did not begin with a hello")
	case !hello.GetOk():
		return nil, refusedError{hello.GetMessage()}
	case !slices.Contains(hello.GetCapabilities(), ingressCapability):
		return nil, errors.New("the gateway lacks " + ingressCapability + ": upgrade it")
	default:
		return hello, nil
	}
}

func (l *Link) capabilities() []string {
	names := []string{ingressCapability, "PATCHBAY_SEARCH_V1"}
	if l.agent.Engines != nil {
		names = append(names, "PATCHBAY_ENGINES_V1")
	}
	return names
}

type messageReader interface {
	ReadMessage() (kind int, data []byte, err error)
}

func readFrame(socket messageReader) (*pb.AgentServerFrame, error) {
	frame := &pb.AgentServerFrame{}
	return frame, readInto(socket, frame)
}

func readInto(socket messageReader, frame proto.Message) error {
	for {
		kind, data, err := socket.ReadMessage()
		if err != nil {
			return err
		}
		if kind == websocket.BinaryMessage {
			return proto.Unmarshal(data, frame)
		}
	}
}

// patientConn renews its write deadline for as long as bytes move.
type patientConn struct{ net.Conn }

func (c patientConn) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, writePieceBytes) {
		if err := c.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
