//go:build !wasip1

package app

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/patchbay/patchbay/adapters/pty"
	"github.com/patchbay/patchbay/ports"
)

// GatewayOnly is true in a build that can neither dial nor start programs, and so can only Serve.
const GatewayOnly = false

// UntilSignal returns a context that SIGTERM or Ctrl-C ends. A second signal ends the process at once.
func UntilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// SurviveBrokenPipe makes a write to a standard stream that nobody reads fail, and not end the process.
func SurviveBrokenPipe() { signal.Ignore(syscall.SIGPIPE) }

func (cfg GatewayConfig) fitHost() (GatewayConfig, error) { return cfg, nil }

func (cfg AgentConfig) openShells() ports.Shells { return pty.Shells{Token: cfg.secret()} }

func openSocket(address string) (net.Listener, error) { return net.Listen("tcp", address) }

func explainSocket(err error, flag string) error {
	return fmt.Errorf("%w; choose another address with %s", err, flag)
}
