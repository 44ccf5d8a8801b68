package socket

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// originAllowed admits programs, which send no Origin, the gateway's own pages, and loopback to loopback.
func originAllowed(r *http.Request) bool {
	header := strings.TrimSpace(r.Header.Get("Origin"))
	if header == "" {
		return true
	}
	origin, err := url.Parse(header)
	if err != nil || origin.Scheme == "" || origin.Hostname() == "" {
		return false
	}
	own := &url.URL{Scheme: requestScheme(r), Host: r.Host}
	if isLoopback(origin.Hostname()) && isLoopback(own.Hostname()) {
		return true
	}
	return defaultPorts[own.Scheme] != "" && origin.Scheme == own.Scheme &&
		strings.EqualFold(origin.Hostname(), own.Hostname()) && portOf(origin) == portOf(own)
}

func requestScheme(r *http.Request) string {
	first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	if forwarded := strings.ToLower(strings.TrimSpace(first)); forwarded != "" {
		return forwarded
	}
	if r.TLS != nil {
		return "https"
	}
	return "http"
}

func portOf(u *url.URL) string { return cmp.Or(u.Port(), defaultPorts[u.Scheme]) }

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
