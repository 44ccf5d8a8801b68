// Package patient reads a WebSocket so that a slow line is not taken for a dead one.
package patient

import (
	"io"
	"time"

	"github.com/gorilla/websocket"
)

// Reader fails once its socket has been silent for a time, however long a
// message takes: no pong can overtake a large one. It is for one goroutine.
type Reader struct {
	socket  *websocket.Conn
	silence time.Duration
}

// NewReader takes over the socket's read deadline and its pong handler.
func NewReader(socket *websocket.Conn, silence time.Duration) Reader {
	r := Reader{socket, silence}
	socket.SetPongHandler(func(string) error { return r.renew() })
	return r
}

func (r Reader) renew() error { return r.socket.SetReadDeadline(time.Now().Add(r.silence)) }

// ReadMessage is the socket's.
func (r Reader) ReadMessage() (kind int, data []byte, err error) {
	if err := r.renew(); err != nil {
		return 0, nil, err
	}
	kind, message, err := r.socket.NextReader()
	if err == nil {
		data, err = io.ReadAll(renewing{r, message})
	}
	return kind, data, err
}

type renewing struct {
	Reader
	message io.Reader
}

func (r renewing) Read(into []byte) (int, error) {
	_ = r.renew() // it fails only for a closed socket, and then so does the read
	return r.message.Read(into)
}
