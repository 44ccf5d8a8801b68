package app

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/patchbay/patchbay/adapters/wasisocket"
	"github.com/patchbay/patchbay/ports"
)

// GatewayOnly is true in a build that can neither dial nor start programs, and so can only Serve.
const GatewayOnly = true

// UntilSignal never ends: WASI has no signals, and waiting for one would spin.
func UntilSignal() context.Context { return context.Background() }

// SurviveBrokenPipe has nothing to do, since WASI has no signals.
func SurviveBrokenPipe() {}

func (cfg GatewayConfig) fitHost() (GatewayConfig, error) {
	if cfg.TunnelAddr != "" {
		return cfg, errors.New("--tunnel-addr: the WASI build serves on one socket; use a wildcard --tunnel-origin")
	}
	// Every stop is a kill here, and nothing tells that from a power cut. Unsynced, each would begin a new epoch.
	cfg.SyncJournal = true
	cfg.ImageProxy = false
	return cfg, nil
}

func (AgentConfig) openShells() (ports.Shells, error) {
	return nil, errors.New("the WASI build cannot run an agent")
}

func openSocket(string) (net.Listener, error) { return wasisocket.Listen() }

func explainSocket(err error, _ string) error {
	return fmt.Errorf("%w; give it one, as with wazero run -listen 127.0.0.1:8080", err)
}
