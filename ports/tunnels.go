package ports

import (
	"context"

	"github.com/patchbay/patchbay/domain/tunnels"
)

// TunnelStream is one visitor's request or WebSocket on its way to an agent.
// One goroutine may send while another receives.
type TunnelStream interface {
	// Send fills in the stream's id, and waits until the frame has left for the agent.
	Send(ctx context.Context, frame tunnels.Frame) error
	// Receive returns the agent's next frame. Once those are used up and the stream
	// has ended, it returns tunnels.ErrClosed, ErrBacklog or ErrShutdown.
	Receive(ctx context.Context) (tunnels.Frame, error)
	// Close must be called. Unless the exchange was complete, it tells the agent to cancel.
	Close(complete bool)
}
