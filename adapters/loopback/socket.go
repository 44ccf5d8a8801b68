package loopback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

const (
	maxMessageBytes  = 16 << 20
	handshakeTimeout = 25 * time.Second // a gateway waits for 30
	closeTimeout     = time.Second
)

// serveSocket needs a ctx that ends when it returns: that closes the connection.
func serveSocket(ctx context.Context, address *url.URL, opening tunnels.Frame, visitor ports.Visitor) error {
	header := headerOf(opening)
	for _, name := range []string{"Key", "Version", "Extensions", "Accept"} {
		header.Del("Sec-WebSocket-" + name)
	}
	// Dev servers take sockets only from their own pages.
	header.Set("Origin", "http://"+address.Host)
	dialer := websocket.Dialer{HandshakeTimeout: handshakeTimeout, NetDialContext: func(dialing context.Context, network, at string) (net.Conn, error) {
		conn, err := dial(dialing, network, at)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}}
	socket, response, err := dialer.DialContext(ctx, "ws://"+address.Host+address.RequestURI(), header)
	if response != nil {
		_ = response.Body.Close()
	}
	switch {
	case err != nil && response != nil:
		return visitor.Send(ctx, tunnels.Frame{Kind: tunnels.DialError, Error: fmt.Sprintf("the server at %s answered %d to a WebSocket", address.Host, response.StatusCode)})
	case err != nil:
		return visitor.Send(ctx, tunnels.Frame{Kind: tunnels.DialError, Error: unreachable(address, err).Error()})
	}
	socket.SetReadLimit(maxMessageBytes)
	if err := visitor.Send(ctx, tunnels.Frame{Kind: tunnels.DialOK, Subprotocol: socket.Subprotocol()}); err != nil {
		return err
	}
	writing, stop := context.WithCancel(ctx)
	written := make(chan struct{})
	go func() {
		defer close(written)
		toServer(writing, socket, visitor)
	}()
	err = toVisitor(ctx, socket, visitor)
	stop()
	_ = socket.Close()
	<-written
	return err
}

func toServer(ctx context.Context, socket *websocket.Conn, visitor ports.Visitor) {
	for {
		frame, err := visitor.Receive(ctx)
		switch {
		case err != nil:
			return
		case frame.Kind == tunnels.SocketClose:
			farewell := websocket.FormatCloseMessage(cmp.Or(frame.CloseCode, websocket.CloseNormalClosure), frame.CloseReason)
			_ = socket.WriteControl(websocket.CloseMessage, farewell, time.Now().Add(closeTimeout))
			_ = socket.NetConn().SetReadDeadline(time.Now().Add(closeTimeout))
			return
		case frame.Kind != tunnels.SocketMessage:
		case frame.Text:
			err = socket.WriteMessage(websocket.TextMessage, frame.Body)
		default:
			err = socket.WriteMessage(websocket.BinaryMessage, frame.Body)
		}
		if err != nil {
			return // the reader learns why
		}
	}
}

func toVisitor(ctx context.Context, socket *websocket.Conn, visitor ports.Visitor) error {
	for {
		kind, body, err := socket.ReadMessage()
		if closed, ok := errors.AsType[*websocket.CloseError](err); ok && closed.Code != websocket.CloseAbnormalClosure {
			if closed.Code == websocket.CloseNoStatusReceived {
				closed.Code = 0
			}
			return visitor.Send(ctx, tunnels.Frame{Kind: tunnels.SocketClose, CloseCode: closed.Code, CloseReason: closed.Text})
		}
		if err != nil {
			return fmt.Errorf("the WebSocket broke off: %w", err)
		}
		if err := visitor.Send(ctx, tunnels.Frame{Kind: tunnels.SocketMessage, Body: body, Text: kind == websocket.TextMessage}); err != nil {
			return err
		}
	}
}
