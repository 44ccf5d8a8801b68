// Package ws is the WebSocket side of the gateway. Its sub-packages serve one
// link each, through a Listener that they share.
package ws

import (
	"log/slog"

	"github.com/patchbay/patchbay/adapters/ws/internal/socket"
	"github.com/patchbay/patchbay/ports"
)

type (
	// Config holds the limits of all links.
	Config = socket.Config
	// Listener upgrades requests and owns the resulting connections.
	Listener = socket.Listener
)

// NewListener returns a listener without connections.
func NewListener(config Config, usage *ports.Usage, log *slog.Logger) *Listener {
	return socket.NewListener(config, usage, log)
}
