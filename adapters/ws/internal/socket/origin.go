package socket

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/patchbay/patchbay/adapters/internal/forwarded"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// checkOrigin admits programs, which send no Origin, the gateway's own pages, and loopback to loopback.
func (l *Listener) checkOrigin(r *http.Request) bool {
	header := strings.TrimSpace(r.Header.Get("Origin"))
	if header == "" {
		return true
	}
	public := forwarded.Of(r)
	own := &url.URL{Scheme: public.Scheme, Host: public.Host}
	fix := originFix(header, own)
	// A proxy may name the host without its port while the Host header has both.
	if fix == "" || originFix(header, &url.URL{Scheme: public.Scheme, Host: r.Host}) == "" {
		return true
	}
	if l.refusals.Allow(r.RemoteAddr) {
		const shown = 200
		l.Log.Warn("origin refused", "origin", header[:min(len(header), shown)], "gateway_sees_itself_as", own.String(), "remote", r.RemoteAddr, "fix", fix)
	}
	return false
}

// originFix says what to change so that a page of this origin is let in, or "" if it is.
func originFix(header string, own *url.URL) string {
	origin, err := url.Parse(header)
	switch {
	case err != nil || origin.Scheme == "" || origin.Hostname() == "":
		return "none: a sandboxed page or a local file cannot connect"
	case isLoopback(origin.Hostname()) && isLoopback(own.Hostname()):
		return ""
	case !strings.EqualFold(origin.Hostname(), own.Hostname()):
		return "if that is the gateway's own address, make the proxy pass the Host header on (nginx: proxy_set_header Host $http_host)"
	case origin.Scheme != own.Scheme:
		return "make the proxy send X-Forwarded-Proto (nginx: proxy_set_header X-Forwarded-Proto $scheme)"
	case portOf(origin) != portOf(own):
		return "make the proxy keep the port in the Host header (nginx: proxy_set_header Host $http_host, not $host)"
	}
	return ""
}

func portOf(u *url.URL) string { return cmp.Or(u.Port(), defaultPorts[u.Scheme]) }

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
