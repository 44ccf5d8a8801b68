package jsonclient

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/patchbay/patchbay/adapters/internal/patient/patienttest"
)

func TestLinkOutlastsASlowFrameButNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		socket := patienttest.Trickle(t, websocket.TextMessage, []byte(`{"event":"chat","payload":"`+strings.Repeat("x", 300)+`"}`))
		c := &Conn{socket: socket, frames: make(chan Frame), closed: make(chan struct{})}
		go c.read(time.Minute)
		defer c.Close()
		if frame, err := c.Next(t.Context()); err != nil || frame.Event != "chat" {
			t.Fatalf("got %q and %v, want the chat event", frame.Event, err)
		}
		began := time.Now()
		if _, err := c.Next(t.Context()); err == nil || time.Since(began) != time.Minute {
			t.Errorf("got %v after %v, want a failure after a minute", err, time.Since(began))
		}
	})
}
