package app

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }
func (pipeListener) Addr() net.Addr { return new(net.TCPAddr) }

func TestOnlyARequestWhoseBodyStallsIsGivenUp(t *testing.T) {
	const slowAnswer = 3 * bodyTimeout
	for body, want := range map[string]string{"1": "cut off", "12": "answered"} {
		synctest.Test(t, func(t *testing.T) {
			s, listener := &servers{log: slog.New(slog.DiscardHandler)}, make(pipeListener)
			s.start(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, err := io.ReadAll(r.Body); err != nil {
					_, _ = io.WriteString(w, "cut off")
				} else if time.Sleep(slowAnswer); r.Context().Err() == nil {
					_, _ = io.WriteString(w, "answered")
				}
			}), nil)
			defer func() { _ = s.stop(context.Background()) }()
			near, far := net.Pipe()
			defer near.Close()
			listener <- far
			_ = near.SetDeadline(time.Now().Add(2 * slowAnswer))
			_, _ = io.WriteString(near, "POST / HTTP/1.1\r\nHost: gateway\r\nConnection: close\r\nContent-Length: 2\r\n\r\n"+body)
			if got, err := io.ReadAll(near); !strings.HasSuffix(string(got), want) {
				t.Errorf("body %q: got %q, %v, want %q", body, got, err, want)
			}
		})
	}
}
