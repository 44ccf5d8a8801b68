package porttest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/patchbay/patchbay/domain/previews"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// visitor sends a request's body, and keeps the response.
type visitor struct {
	sends  []tunnels.Frame
	onBody func()
	start  tunnels.Frame
	body   string
	whole  bool
}

func visitorWith(pieces ...string) *visitor {
	v := &visitor{onBody: func() {}}
	for _, piece := range pieces {
		v.sends = append(v.sends, tunnels.Frame{Kind: tunnels.RequestBody, Body: []byte(piece)})
	}
	return v
}

func (v *visitor) Receive(context.Context) (frame tunnels.Frame, _ error) {
	if len(v.sends) == 0 {
		return tunnels.Frame{Kind: tunnels.RequestEnd}, nil
	}
	frame, v.sends = v.sends[0], v.sends[1:]
	return frame, nil
}

func (v *visitor) Send(_ context.Context, frame tunnels.Frame) error {
	if v.whole = frame.Kind == tunnels.ResponseEnd; frame.Kind == tunnels.ResponseBody {
		v.body += string(frame.Body)
		v.onBody()
	} else if !v.whole {
		v.start = frame
	}
	return nil
}

// Targets checks HTTP, against servers on loopback.
func Targets(t *testing.T, targets ports.Targets) {
	get := tunnels.Frame{Kind: tunnels.RequestStart, Method: http.MethodGet}
	serve := func(t *testing.T, handler http.HandlerFunc) *url.URL {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), Path: "/page", RawQuery: "q=1"}
	}
	t.Run("passes a request on without its hop's headers", func(t *testing.T) {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprintf(w, "%s %s %v %d %s", r.Method, r.URL, r.Header, r.ContentLength, body)
		})
		post := tunnels.Frame{Kind: tunnels.RequestStart, Method: http.MethodPost, Headers: []tunnels.Header{
			{Name: "connection", Value: "x-hop"}, {Name: "x-hop", Value: "1"}, {Name: "host", Value: "gateway"}, {Name: "x-kept", Value: "a"}, {Name: "x-kept", Value: "b"},
		}}
		with, without := visitorWith("on", "", "e"), visitorWith()
		must(t, targets.Serve(t.Context(), address, post, with))
		must(t, targets.Serve(t.Context(), address, get, without))
		equal(t, []any{with.body, without.body, with.whole}, []any{"POST /page?q=1 map[X-Kept:[a b]] -1 one", "GET /page?q=1 map[] 0 ", true})
	})
	t.Run("follows no redirect", func(t *testing.T) {
		address, v := serve(t, http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP), visitorWith()
		must(t, targets.Serve(t.Context(), address, get, v))
		equal(t, []any{v.start.Status, slices.Contains(v.start.Headers, tunnels.Header{Name: "Location", Value: "/elsewhere"})}, []any{http.StatusFound, true})
	})
	t.Run("streams, and ends the request when the visitor leaves", func(t *testing.T) {
		address, v := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, "event")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}), visitorWith()
		ctx, cancel := context.WithCancel(t.Context())
		v.onBody = cancel
		expectError(t, targets.Serve(ctx, address, get, v), context.Canceled)
		equal(t, []any{v.body, v.whole}, []any{"event", false})
	})
	t.Run("does not end a response that broke off", func(t *testing.T) {
		address, v := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "9")
			_, _ = io.WriteString(w, "half")
		}), visitorWith()
		expectError(t, targets.Serve(t.Context(), address, get, v), io.ErrUnexpectedEOF)
		equal(t, v.whole, false)
	})
	t.Run("a probe takes any status, and fails without one", func(t *testing.T) {
		answering, mute := serve(t, http.NotFound), serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		answering.Host = "localhost:" + answering.Port()
		eventually(t, "an answer", func() bool { return targets.Probe(t.Context(), answering).HTTPStatus == http.StatusNotFound })
		health := targets.Probe(t.Context(), mute)
		equal(t, health.Status, "failed")
		holds(t, health.Error, mute.Host, true)
	})
}

func tunnelsAreKept(t *testing.T, store ports.SettingsStore) {
	for _, list := range []previews.List{{{ID: "a", Slug: "s", Name: "é", Target: "http://localhost:1", Project: "/p", ExpiresAt: 9}, {ID: "b"}}, {}} {
		must(t, store.SaveTunnels(t.Context(), list))
		got, err := store.Tunnels(t.Context())
		must(t, err)
		equal(t, append(previews.List{}, got...), list)
	}
}
