package tunnelproxy

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/tunnels"
	"github.com/patchbay/patchbay/ports"
)

// refusal is an answer of the gateway's own.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

var (
	errClimbs        = refusal{http.StatusBadRequest, "the path leads out of the tunnel"}
	errBodyBroken    = refusal{http.StatusBadRequest, "the request body ended early or stalled"}
	errForeignSocket = refusal{http.StatusForbidden, "a page of another origin cannot open a WebSocket on this port"}
	errSharedWorker  = refusal{http.StatusForbidden, "a service worker needs a host of its own, since tunnels share this port"}
	errNoneChosen    = refusal{http.StatusNotFound, "no tunnel is open on this port; open one from Patchbay"}
	errBodyTooLarge  = refusal{http.StatusRequestEntityTooLarge, "request body too large"}
	errHeadTooLarge  = refusal{http.StatusRequestHeaderFieldsTooLarge, "request headers too large"}
	errBadResponse   = refusal{http.StatusBadGateway, "the tunnel's response is malformed"}
	errDialTimeout   = refusal{http.StatusBadGateway, "tunnel websocket dial timed out"}
	errCanceled      = refusal{http.StatusServiceUnavailable, "tunnel canceled"}
	errNoBuffers     = refusal{http.StatusServiceUnavailable, "the tunnel is holding too much data; try again"}
	errNoResponse    = refusal{http.StatusGatewayTimeout, "the tunnel's target did not answer in time"}
)

var statuses = []struct {
	err    error
	status int
}{
	{tunnels.ErrNotFound, http.StatusNotFound},
	{tunnels.ErrBacklog, http.StatusBadGateway},
	{tunnels.ErrBusy, http.StatusServiceUnavailable},
	{tunnels.ErrShutdown, http.StatusServiceUnavailable},
	{agents.ErrOffline, http.StatusServiceUnavailable},
	{agents.ErrBacklog, http.StatusServiceUnavailable},
	{agents.ErrTimeout, http.StatusGatewayTimeout},
}

// refuse is the one place where errors become responses.
func refuse(w http.ResponseWriter, err error) {
	answer, ok := errors.AsType[refusal](err)
	if !ok {
		answer = refusal{http.StatusBadGateway, tunnels.ErrClosed.Error()}
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			answer = refusal{known.status, known.err.Error()}
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, answer.text, answer.status)
}

// agentsError passes on what the agent gave as its reason.
func agentsError(f tunnels.Frame, otherwise string) error {
	return refusal{http.StatusBadGateway, cmp.Or(f.Error, otherwise)}
}

// receive is stream.Receive, but says why ctx has ended.
func receive(ctx context.Context, stream ports.TunnelStream) (tunnels.Frame, error) {
	f, err := stream.Receive(ctx)
	if err != nil && errors.Is(err, ctx.Err()) {
		err = context.Cause(ctx)
	}
	return f, err
}
