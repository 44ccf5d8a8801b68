package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const passUpgrades = "make the proxy pass WebSockets on (nginx: proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade)"

var errPonged = errors.New("a pong came")

// Upgrade fails unless the gateway's own page could open a WebSocket, and get a frame through each way.
func (g Gateway) Upgrade(ctx context.Context) error {
	base, err := url.Parse(g.base)
	if err != nil {
		return err
	}
	dialer := websocket.Dialer{Proxy: g.transport.Proxy, HandshakeTimeout: timeout, Subprotocols: []string{"liveagent.v2.pb"}}
	socket, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(g.base, "http")+"/ws/v2", http.Header{"Origin": {base.Scheme + "://" + base.Host}})
	if response == nil {
		return Failure{fmt.Sprintf("the upgrade got no answer: %v", err), passUpgrades}
	}
	if _ = response.Body.Close(); err != nil {
		return refusedUpgrade(response.StatusCode)
	}
	defer socket.Close()
	if socket.Subprotocol() == "" {
		return Failure{"the upgrade lost its subprotocol, so browsers would hang up", "make the proxy pass Sec-WebSocket-Protocol on, both ways"}
	}
	deadline := time.Now().Add(timeout)
	socket.SetPongHandler(func(string) error { return errPonged })
	if err = errors.Join(socket.SetReadDeadline(deadline), socket.WriteControl(websocket.PingMessage, nil, deadline)); err == nil {
		_, _, err = socket.NextReader()
	}
	if !errors.Is(err, errPonged) {
		return Failure{fmt.Sprintf("the socket opened, but a ping got no pong: %v", err), "something on the way buffers or cuts WebSockets; try the gateway's own port to find out what"}
	}
	return nil
}

func refusedUpgrade(status int) Failure {
	what := fmt.Sprintf("the upgrade was answered with %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusForbidden:
		return Failure{what, "make the proxy pass on the Host with its port, and the scheme (nginx: proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto $scheme)"}
	case http.StatusServiceUnavailable:
		return Failure{what, "the gateway has all the browsers that it allows: raise --max-browser-connections"}
	}
	return Failure{what, passUpgrades}
}
