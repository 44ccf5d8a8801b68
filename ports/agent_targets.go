package ports

import (
	"context"
	"net/url"

	"github.com/patchbay/patchbay/domain/tunnels"
)

// Targets reaches the services behind an agent's tunnels. It uses no proxy,
// follows no redirect, and is safe for concurrent use.
type Targets interface {
	// Probe asks once. Any answer is "ok".
	Probe(ctx context.Context, address *url.URL) tunnels.Health
	// Serve carries one request or WebSocket, which opening begins, until it is
	// over or ctx ends. An error is for the visitor, who has not been told yet.
	Serve(ctx context.Context, address *url.URL, opening tunnels.Frame, visitor Visitor) error
}

// Visitor is the far end of a tunnel's stream. One goroutine may send while another receives.
type Visitor interface {
	// Send waits while the link is busy. It does not keep the frame's body.
	Send(ctx context.Context, frame tunnels.Frame) error
	Receive(ctx context.Context) (tunnels.Frame, error)
}
