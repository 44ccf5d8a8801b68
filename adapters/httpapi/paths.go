package httpapi

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/patchbay/patchbay/adapters/internal/forwarded"
)

// Proxy describes the reverse proxy in front of the gateway, if any.
type Proxy = forwarded.Config

// ParseBasePath cleans the prefix under which the gateway is published.
func ParseBasePath(text string) (string, error) {
	prefix, ok := forwarded.CleanPrefix(text)
	if !ok {
		return "", fmt.Errorf("%q is not a path such as /patchbay, of letters, digits and -._~", text)
	}
	// The proxy may strip the prefix or not, so it must not look like one of the gateway's own paths.
	first, _, _ := strings.Cut(strings.TrimPrefix(prefix, "/"), "/")
	if slices.Contains([]string{"api", "ws", "t", "assets", "share", "healthz", "readyz", "metrics", "image-proxy"}, first) {
		return "", fmt.Errorf("the gateway uses /%s itself; choose another prefix", first)
	}
	return prefix, nil
}

// ParseTrustedProxies reads addresses and CIDR ranges, apart by commas or spaces, or "none".
func ParseTrustedProxies(text string) (ranges []netip.Prefix, err error) {
	for _, item := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		if strings.EqualFold(item, "none") {
			continue
		}
		if address, err := netip.ParseAddr(item); err == nil {
			item = netip.PrefixFrom(address, address.BitLen()).String()
		}
		prefix, err := netip.ParsePrefix(item)
		if err != nil {
			return nil, fmt.Errorf("%q is neither an IP address nor a range such as 172.16.0.0/12", item)
		}
		ranges = append(ranges, prefix)
	}
	return ranges, nil
}

const jsonLinkPath = "/ws/openclaw"

// stripPrefix removes the public prefix, if the proxy has left it on. Clients of
// the JSON link are given a bare address, so a WebSocket on the root is theirs.
func stripPrefix(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		u, prefix := c.Request().URL, forwarded.Of(c.Request()).Prefix
		switch {
		case c.IsWebSocket() && (u.Path == "/" || u.Path == prefix || u.Path == prefix+"/"):
			u.Path, u.RawPath = jsonLinkPath, ""
		case prefix == "":
		case u.Path == prefix:
			return c.Redirect(http.StatusPermanentRedirect, prefix+"/")
		case strings.HasPrefix(u.EscapedPath(), prefix+"/"):
			u.Path, u.RawPath = strings.TrimPrefix(u.Path, prefix), strings.TrimPrefix(u.RawPath, prefix)
		}
		return next(c)
	}
}

// divertTunnels goes before the router, which knows only the usual methods.
func (s *server) divertTunnels(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !strings.HasPrefix(c.Request().URL.EscapedPath(), "/t/") {
			return next(c)
		}
		s.Tunnels.ServeHTTP(c.Response().Writer, c.Request())
		return nil
	}
}

// trimTrailingSlash treats "/api/agents/" as "/api/agents".
func trimTrailingSlash(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		u := c.Request().URL
		u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/"), strings.TrimSuffix(u.RawPath, "/")
		return next(c)
	}
}
