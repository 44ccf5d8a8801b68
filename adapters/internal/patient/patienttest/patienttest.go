// Package patienttest is a slow line, for tests under synctest.
package patienttest

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// Trickle returns a client's socket on which one message arrives at a byte a second, and then nothing.
func Trickle(t *testing.T, kind int, message []byte) *websocket.Conn {
	near, far := net.Pipe()
	gone := make(chan struct{})
	t.Cleanup(func() {
		_ = near.Close()
		<-gone
	})
	go func() {
		defer close(gone)
		request, err := http.ReadRequest(bufio.NewReader(far))
		var server *websocket.Conn
		if err == nil {
			server, err = new(websocket.Upgrader).Upgrade(hijacker{httptest.NewRecorder(), slow{far}}, request, nil)
		}
		if err != nil {
			t.Error(err)
			return
		}
		_ = server.WriteMessage(kind, message) // the test sees what did not arrive
		_, _ = io.Copy(io.Discard, far)
	}()
	dialer := websocket.Dialer{NetDial: func(string, string) (net.Conn, error) { return near, nil }}
	socket, response, err := dialer.Dial("ws://gateway", nil)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	return socket
}

type hijacker struct {
	http.ResponseWriter
	conn net.Conn
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return h.conn, bufio.NewReadWriter(bufio.NewReader(h.conn), bufio.NewWriter(h.conn)), nil
}

type slow struct{ net.Conn }

func (s slow) Write(data []byte) (int, error) {
	for i := range data {
		if _, err := s.Conn.Write(data[i : i+1]); err != nil {
			return i, err
		}
		if i < len(data)-1 {
			time.Sleep(time.Second)
		}
	}
	return len(data), nil
}
