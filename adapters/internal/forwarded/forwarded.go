// Package forwarded works out how the client addressed the gateway, believing a proxy's headers only as far as is safe.
package forwarded

import (
	"context"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// Public is the gateway as the client sees it.
type Public struct {
	// Scheme is http or https.
	Scheme string
	Host   string
	// Prefix is "", or a path such as "/patchbay".
	Prefix string
}

// Config describes the proxy in front, if any.
type Config struct {
	// Trusted are the proxies whose X-Forwarded-For, -Host and -Prefix are believed.
	Trusted []netip.Prefix
	// BasePath is the prefix under which the gateway is published, whether or not the proxy strips it.
	BasePath string
}

var plainPrefix = regexp.MustCompile(`^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*$`)

// CleanPrefix gives a prefix one leading slash and no trailing one. It reports
// false for one that would need escaping in a URL, a header or a page.
func CleanPrefix(text string) (string, bool) {
	prefix := strings.TrimSuffix("/"+strings.Trim(strings.TrimSpace(text), "/"), "/")
	return prefix, plainPrefix.MatchString(prefix)
}

type contextKey struct{}

// Of is how r's client addressed the gateway.
func Of(r *http.Request) Public {
	if public, ok := r.Context().Value(contextKey{}).(Public); ok {
		return public
	}
	return Config{}.public(r, false)
}

// Wrap gives next a request whose RemoteAddr is the client's, and which Of knows.
func (c Config) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peer, _ := netip.ParseAddrPort(r.RemoteAddr)
		trusted := c.trusts(peer.Addr())
		r = r.WithContext(context.WithValue(r.Context(), contextKey{}, c.public(r, trusted)))
		if client := c.client(r); trusted && client.IsValid() {
			r.RemoteAddr = netip.AddrPortFrom(client, 0).String()
		}
		next.ServeHTTP(w, r)
	})
}

func (c Config) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(c.Trusted, func(p netip.Prefix) bool { return p.Contains(address.Unmap().WithZone("")) })
}

// client is the nearest hop that is not a trusted proxy. What lies beyond it, the client wrote itself.
func (c Config) client(r *http.Request) (client netip.Addr) {
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		address, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil {
			break
		}
		if client = address.Unmap(); !c.trusts(client) {
			break
		}
	}
	return client
}

func (c Config) public(r *http.Request, trusted bool) Public {
	first := func(name string) string {
		value, _, _ := strings.Cut(r.Header.Get(name), ",")
		return strings.TrimSpace(value)
	}
	p := Public{Scheme: "http", Host: r.Host, Prefix: c.BasePath}
	if r.TLS != nil {
		p.Scheme = "https"
	}
	// Anyone may name the scheme: a page cannot set this header on a WebSocket, and a liar misleads only itself.
	if scheme := strings.ToLower(first("X-Forwarded-Proto")); scheme == "http" || scheme == "https" {
		p.Scheme = scheme
	}
	if host := first("X-Forwarded-Host"); trusted && host != "" {
		p.Host = host
	}
	if prefix, ok := CleanPrefix(first("X-Forwarded-Prefix")); trusted && ok && p.Prefix == "" {
		p.Prefix = prefix
	}
	return p
}
