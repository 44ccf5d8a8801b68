// Package publicnettest is a network for tests of the address guard. Nothing leaves it:
// it asks no resolver, and every connection goes to one server on loopback.
package publicnettest

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"testing"
)

// PublicAddress is one that the guard allows.
const PublicAddress = "93.184.216.34"

// Network is a publicnet.Network.
type Network struct {
	server *httptest.Server

	mu      sync.Mutex
	names   map[string][]netip.Addr
	dialled []string
}

// New serves handler at every address until the test ends.
func New(t *testing.T, handler http.HandlerFunc) *Network {
	n := &Network{server: httptest.NewServer(handler), names: map[string][]netip.Addr{}}
	t.Cleanup(n.server.Close)
	return n
}

// Name sets the answer for a host.
func (n *Network) Name(host string, addresses ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[host] = nil
	for _, address := range addresses {
		n.names[host] = append(n.names[host], netip.MustParseAddr(address))
	}
}

// LookupNetIP knows only what Name has set.
func (n *Network) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names[host] == nil {
		return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	}
	return n.names[host], nil
}

// DialContext notes the address, and connects to the test's server instead.
func (n *Network) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dialled = append(n.dialled, address)
	n.mu.Unlock()
	return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
}

// Dialled takes the addresses asked for since the last call.
func (n *Network) Dialled() (addresses []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	addresses, n.dialled = n.dialled, nil
	return addresses
}
