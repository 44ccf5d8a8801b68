package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/patchbay/patchbay/adapters/probe"
)

// CheckHealth fails unless the gateway that runs on this machine with cfg's Addr and TLS settings is ready.
func CheckHealth(ctx context.Context, cfg GatewayConfig) error {
	base, err := cfg.LocalURL()
	if err != nil {
		return err
	}
	gateway := probe.Own(base)
	if err = gateway.Ready(ctx); errors.Is(err, probe.ErrCannotTell) {
		if failure := gateway.Reach(ctx); failure != nil {
			return failure
		}
		return fmt.Errorf("%s has no /readyz, so it is not Patchbay", base)
	}
	return err
}

// LocalURL is where this machine reaches a gateway that runs with cfg.
func (cfg GatewayConfig) LocalURL() (string, error) {
	host, port, err := net.SplitHostPort(cfg.Addr)
	if err != nil {
		return "", fmt.Errorf("--http-addr: %w", err)
	}
	if address, _ := netip.ParseAddr(host); host == "" || address.IsUnspecified() {
		host = "127.0.0.1"
	}
	if cfg.TLSCert != "" || cfg.TLSKey != "" {
		return "https://" + net.JoinHostPort(host, port), nil
	}
	return "http://" + net.JoinHostPort(host, port), nil
}
