// Package publicnet makes HTTP requests to URLs that strangers choose, and
// keeps those requests off this machine and the networks around it.
package publicnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"
)

const (
	maxRedirects   = 9
	maxHeaderBytes = 64 << 10
	maxIdleConns   = 16
	// connectTimeout is for one address, and again for the TLS handshake.
	connectTimeout = 10 * time.Second
	idleTimeout    = 30 * time.Second
)

// ErrRefused means that a request, or a redirect of it, led to a URL or an address that is not allowed.
var ErrRefused = errors.New("not a public address")

var (
	// globalV6 leaves out, among others, loopback, link-local, unique local, multicast and NAT64 addresses.
	globalV6 = netip.MustParsePrefix("2000::/3")
	reserved = prefixes(
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
		"192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/4", "240.0.0.0/4",
		"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	)
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

func isPublic(address netip.Addr) bool {
	// No prefix contains an address that has a zone, so such a one is refused too.
	address = address.Unmap()
	return (address.Is4() || globalV6.Contains(address)) && !slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(address) })
}

// CheckURL says what is wrong with u, as far as that shows without a look-up. Its words are fit for a user.
func CheckURL(u *url.URL) error {
	address, notLiteral := netip.ParseAddr(u.Hostname())
	port, badPort := strconv.ParseUint(u.Port(), 10, 16)
	switch {
	case u.Scheme != "http" && u.Scheme != "https":
		return errors.New("it must start with http:// or https://")
	case u.Hostname() == "":
		return errors.New("it has no host")
	case u.User != nil:
		return errors.New("it holds a user name or password")
	case u.Port() != "" && (badPort != nil || port == 0):
		return errors.New("its port is out of range")
	case notLiteral == nil && !isPublic(address):
		return ErrRefused
	}
	return nil
}

// Network is what lies beyond the guard.
type Network interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// System is the machine's own resolver and dialer.
func System() Network {
	return struct {
		*net.Resolver
		*net.Dialer
	}{net.DefaultResolver, new(net.Dialer)}
}

// NewClient returns a client that connects to public addresses only. It ignores
// HTTP_PROXY, since a proxy would resolve names where the guard cannot see.
func NewClient(network Network) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			DialContext:       func(ctx context.Context, _, hostPort string) (net.Conn, error) { return dial(ctx, network, hostPort) },
			ForceAttemptHTTP2: true, TLSHandshakeTimeout: connectTimeout, MaxResponseHeaderBytes: maxHeaderBytes,
			MaxIdleConns: maxIdleConns, IdleConnTimeout: idleTimeout,
		},
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if CheckURL(next.URL) != nil {
				return ErrRefused
			}
			if len(before) > maxRedirects {
				return fmt.Errorf("more than %d redirects", maxRedirects)
			}
			return nil
		},
	}
}

// dial connects to the very addresses that it has checked, so a name that changes its answer gains nothing.
func dial(ctx context.Context, network Network, hostPort string) (net.Conn, error) {
	addresses, port, err := resolve(ctx, network, hostPort)
	if err != nil {
		return nil, err
	}
	// A request that has ended does not end its dial, so the attempts share one deadline.
	ctx, cancel := context.WithTimeout(ctx, 3*connectTimeout)
	defer cancel()
	err = ErrRefused
	for _, address := range addresses {
		if !isPublic(address) {
			continue
		}
		attempt, cancel := context.WithTimeout(ctx, connectTimeout)
		var conn net.Conn
		conn, err = network.DialContext(attempt, "tcp", net.JoinHostPort(address.Unmap().String(), port))
		if cancel(); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

func resolve(ctx context.Context, network Network, hostPort string) (addresses []netip.Addr, port string, err error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, "", err
	}
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}, port, nil
	}
	addresses, err = network.LookupNetIP(ctx, "ip", host)
	return addresses, port, err
}
